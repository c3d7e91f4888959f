#include "report/statistics/interruptions.h"

#include <algorithm>
#include <utility>

namespace kprof::statistics {

Interruptions::Interruptions(const Selection& events) : events_(events) {
  if (!events.trace.settings.capture_range.empty()) find_ends_of_captures();
  if (events.trace.settings.from_start) return;
  events.trace.each_cuda_call([&](const store::HostCall& call) {
    if (events.trace.origins.name(call.name).ends_with("ProfilerStop")) stops_[call.process].push_back(call);
  });
}

// Recording goes on while any range of that name is open.
void Interruptions::find_ends_of_captures() {
  const store::Trace& trace = events_.trace;
  std::vector<store::TraceEvent> ranges;
  trace.each_range([&](const store::NvtxRange& range) {
    if (range.style != store::RangeStyle::mark &&
        trace.origins.name(range.name) == trace.settings.capture_range)
      ranges.push_back(range);
  });
  std::ranges::sort(ranges, {}, &store::TraceEvent::start);
  for (const store::TraceEvent& range : ranges) {
    std::vector<store::HostCall>& stops = stops_[range.process];
    if (stops.empty() || stops.back().end < range.start) stops.push_back({range});
    stops.back().end = std::max(stops.back().end, range.end);
  }
}

bool Interruptions::is_in_ranges(Id scope) {
  if (events_.filter.ranges.empty()) return true;
  const auto [known, added] = scopes_.try_emplace(scope);
  if (added) known->second = events_.filter.ranges.selects(events_.trace.origins.ranges(scope));
  return known->second;
}

bool Interruptions::follows_stop(const store::GpuWork& work) {
  const std::vector<store::HostCall>& stops = stops_[work.process];
  // Work may run after a stop that it was launched before.
  const auto is_before = [&](const store::HostCall& stop) {
    if (stop.correlation != 0 && work.is_on_stream()) return stop.correlation < work.correlation;
    return stop.end < (work.call ? work.call->start : work.start);
  };
  const std::ptrdiff_t passed = std::ranges::partition_point(stops, is_before) - stops.begin();
  return std::exchange(stops_passed_.try_emplace({work.process, work.device}, passed).first->second,
                       passed) != passed;
}

}  // namespace kprof::statistics
