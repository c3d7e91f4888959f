#include "report/statistics/cpu_use.h"

#include <cmath>

namespace kprof::statistics {
namespace {

// No thread runs for so long without a switch, and kprof reads the machine's use far more often.
constexpr Nanoseconds kLongest = 100'000 * kCpuUsePeriod;

void spread(Nanoseconds start, Nanoseconds end, double cores, CpuTimes& times) {
  start = std::max<Nanoseconds>(start, 0);
  end = std::min(end, start + kLongest);
  for (Nanoseconds period = start - start % kCpuUsePeriod; period < end; period += kCpuUsePeriod) {
    const Nanoseconds overlap = std::min(end, period + kCpuUsePeriod) - std::max(start, period);
    times[period] += std::llround(cores * static_cast<double>(overlap));
  }
}

}  // namespace

CpuUse measure_cpu_use(const HostSelection& host) {
  CpuUse use;
  const Filter& filter = host.events.filter;
  host.whole.each_system_use([&](const store::SystemUse& system) {
    if (system.start == system.end) return;
    const double cores = static_cast<double>(system.busy_ns) / static_cast<double>(system.end - system.start);
    // The kernel counts in ticks, which may fall either side of a reading.
    spread(std::max(system.start, filter.from), std::min(system.end, filter.to),
           std::min<double>(cores, host.whole.runs.at(system.run).cores), use.systems[system.run]);
  });
  host.each_span([&](const store::ThreadSpan& span) {
    if (span.state == ThreadState::running) spread(span.start, span.end, 1, use.threads[span.thread]);
  });
  for (const auto& [thread, times] : use.threads) {
    CpuTimes& sums = use.processes[host.whole.leader_of(thread)];
    for (const auto& [period, time] : times) sums[period] += time;
  }
  return use;
}

}  // namespace kprof::statistics
