#include "report/query/timeline.h"

#include <algorithm>

#include "report/query/cost.h"

namespace kprof::query {

Timeline::Timeline(const statistics::Selection& events, std::size_t most) {
  Longest<std::pair<Track, Event>> longest(most);
  const auto add = [&](const store::TraceEvent& event, const Track& track, std::uint32_t correlation,
                       store::Id kernel = 0) {
    const std::string& name = kernel != 0 ? events.trace.report.kernels.at(kernel).short_name
                                          : events.trace.origins.name(event.name);
    longest.add(static_cast<double>(event.duration()),
                {track, {event.start, event.duration(), &name, correlation}});
  };
  events.each_range([&](const auto& range) { add(range, {range.process, Lane::ranges, range.thread}, 0); });
  events.each_cuda_call(
      [&](const auto& call) { add(call, {call.process, Lane::cuda, call.thread}, call.correlation); });
  events.each_os_call([&](const auto& call) { add(call, {call.process, Lane::os, call.thread}, 0); });
  events.each_work({}, [&](const store::GpuWork& work) {
    if (!work.is_on_stream()) return add(work, {work.process, Lane::paging, 0, work.device}, 0);
    add(work, {work.process, Lane::stream, work.stream, work.device}, work.correlation, work.kernel);
  });
  left_out = longest.left_out;
  for (const auto& [time, item] : longest.items) tracks[item.first].push_back(item.second);
  for (auto& [track, own] : tracks)
    std::ranges::sort(own, {}, [](const Event& event) { return std::pair(event.start, -event.duration); });
}

}  // namespace kprof::query
