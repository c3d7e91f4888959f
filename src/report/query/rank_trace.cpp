#include <algorithm>
#include <span>

#include "common/base/mapped.h"
#include "report/query/group_totals.h"
#include "report/query/kernel_totals.h"
#include "report/query/sampled_kinds.h"
#include "report/statistics/gpu_use.h"
#include "report/statistics/idle_causes.h"
#include "report/statistics/interruptions.h"
#include "report/statistics/replay_command.h"

namespace kprof::query {
namespace {

using statistics::SteadyStates;
using store::GpuWork;
using store::Nanoseconds;

constexpr std::size_t kKernelsReplayed = 3;

// Adds up one GPU's work and waits, in order of their starts.
class Sweep {
 public:
  void add(const GpuWork& work, GpuTime& time) {
    if (is_interrupted) busy_until_ = kernels_until_ = work.start;
    is_interrupted = false;
    time.from = std::min(time.from, busy_until_);
    time.to = std::max(time.to, work.end);
    if (work.start > busy_until_) add_wait(work, time);
    time.copies += advance(busy_until_, work);
    if (work.kind != store::WorkKind::kernel) return;
    const double more = advance(kernels_until_, work);
    time.kernels += more;
    time.copies -= more;
  }

  // For work before the first step, whose wait counts from `start` or the end of that work.
  void lead_in(const GpuWork& work, Nanoseconds start) {
    busy_until_ = kernels_until_ = std::max({busy_until_, work.end, start});
    is_interrupted = false;
  }

  bool is_interrupted = true;  // the time since the last work does not count

 private:
  void add_wait(const GpuWork& work, GpuTime& time) const {
    Nanoseconds wait = work.start - busy_until_;
    if (work.graph != 0 && work.call) {
      const Nanoseconds in_call =
          std::min(work.call->end, work.start) - std::max(work.call->start, busy_until_);
      time.in_graph_calls += static_cast<double>(std::max<Nanoseconds>(in_call, 0));
      wait -= std::max<Nanoseconds>(in_call, 0);
    }
    const bool was_late = work.call && work.call->end > busy_until_;
    (wait >= statistics::kShortestGap ? time.pauses
     : was_late                       ? time.unlaunched
                                      : time.queued) += static_cast<double>(wait);
  }

  static double advance(Nanoseconds& until, const GpuWork& work) {
    const Nanoseconds from = std::max(until, work.start);
    until = std::max(until, work.end);
    return static_cast<double>(std::max<Nanoseconds>(until - from, 0));
  }

  Nanoseconds busy_until_ = 0;
  Nanoseconds kernels_until_ = 0;
};

// A GPU is not idle for its work being filtered out by name, nor while the profiler is off. `visit` hears of
// all that work, in order.
GpuTime measure_gpu_time(const statistics::Selection& events, const SteadyStates& ranked,
                         const store::Trace::Visitor<GpuWork>& visit) {
  statistics::Interruptions interruptions(events);
  std::map<store::Gpu, Sweep> sweeps;
  GpuTime time{.from = INT64_MAX, .to = INT64_MIN};
  using enum store::WorkKind;
  events.of_same_processes_and_time().each_work(
      {{kernel, copy, memset}, true, true}, [&](const GpuWork& work) {
        visit(work);
        Sweep& sweep = sweeps[{work.process, work.device}];
        if (interruptions.follows_stop(work)) sweep.is_interrupted = true;
        const statistics::SteadyState& state = ranked.at(work.process);
        if (state.steps > 0 && work.start < state.loop->from) {
          sweep.lead_in(work, state.loop->from);
        } else if (interruptions.is_in_ranges(work) && state.contains(work.start)) {
          sweep.add(work, time);
        } else {
          sweep.is_interrupted = true;
        }
      });
  return time;
}

}  // namespace

Ranking rank_trace(const View& view) {
  const store::Trace& trace = view.trace()->whole;
  const statistics::Selection& events = view.trace()->events;
  const statistics::Filter& filter = events.filter;
  const bool is_chosen = !filter.ranges.empty() || filter.from != INT64_MIN || filter.to != INT64_MAX;
  SteadyStates found = statistics::find_steady_states(trace);
  SteadyStates steady = found;
  if (is_chosen) {
    for (auto& [process, state] : steady) state = {};
  }

  Ranking ranking{.is_sampled = trace.settings.counters};
  KernelTotals totals(view, sampled_figures());
  std::map<LaunchKind, std::pair<std::uint64_t, double>> kinds;
  std::map<store::Id, statistics::Stretch> spans;
  events.each_work({{store::WorkKind::kernel}, true}, [&](const GpuWork& work) {
    const SteadyStates::mapped_type& state = steady.at(work.process);
    const auto ns = static_cast<double>(work.duration());
    if (!state.contains(work.start)) {
      ++ranking.set_up_launches;
      ranking.set_up_ns += ns;
      ranking.tuning_ns += state.is_trial(work.start) ? ns : 0;
      return;
    }
    auto& [launches, time] = kinds[LaunchKind(work)];
    ++launches;
    time += ns;
    totals.add_origin(work.kernel, work.origin(), ns);
    statistics::Stretch& span =
        spans.try_emplace(work.process, statistics::Stretch{work.start, work.start}).first->second;
    span = {std::min(span.from, work.start), std::max(span.to, work.start)};
  });
  if (kinds.empty()) return ranking;
  const SampledKinds sampled(trace);
  GroupTotals groups;
  ChainFinder chains(view.report());
  std::map<LaunchKind, std::optional<Verdict>> verdicts;
  for (const auto& [kind, sums] : kinds) {
    const auto [launches, time] = sums;
    const double mean_ns = time / static_cast<double>(launches);
    const Reading reading = sampled.reading(kind, mean_ns);
    totals.add(kind.kernel, launches, time, reading);
    verdicts[kind] = reading.verdict;
    groups.describe(kind, reading, sampled.reading_for_sum(kind, mean_ns));
  }
  totals.finish(ranking);
  const statistics::SteadyState& first = steady.at(spans.begin()->first);
  ranking.has_loop = first.loop.has_value();
  ranking.steps = first.steps;
  ranking.gpu_time = measure_gpu_time(events, steady, [&](const GpuWork& work) {
    const bool is_ranked = work.kind == store::WorkKind::kernel && events.has(work) &&
                           steady.at(work.process).contains(work.start);
    const ChainFinder::Stream stream(work.process, work.device, work.stream);
    if (is_ranked) {
      groups.add(work, trace.origins);
      chains.add(stream, work.kernel, static_cast<double>(work.duration()), verdicts.at(LaunchKind(work)));
    } else {
      groups.skip(work);
      chains.interrupt(stream);
    }
  });
  ranking.idle = statistics::explain_idle_time(events, ranking.gpu_time->from, ranking.gpu_time->to);
  ranking.chains = chains.finish();
  groups.finish(view.order().count, ranking);
  ranking.gpu_time->processes = spans.size();
  if (first.steps > 0)
    ranking.gpu_time->step =
        static_cast<double>(first.loop->to - first.loop->from + 1) / static_cast<double>(first.steps);

  if (is_chosen) {
    for (auto& [process, state] : found)
      state = {spans.contains(process) ? spans.at(process) : statistics::Stretch{0, -1}, 0, state.trials};
  }
  const auto costliest = std::span(ranking.kernels).first(std::min(kKernelsReplayed, ranking.kernels.size()));
  const auto wanted = mapped(costliest, [](const RankedKernel& kernel) {
    return statistics::WantedKernel{kernel.kernel, kernel.total_ns / static_cast<double>(kernel.launches)};
  });
  ranking.command = statistics::replay_command(trace, found, wanted, "full");
  return ranking;
}

}  // namespace kprof::query
