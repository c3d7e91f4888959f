#include "report/query/timeline.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "report/query/launch_lines.h"
#include "report/query/operators.h"
#include "report/statistics/host_selection.h"
#include "report/statistics/table.h"

namespace kprof::query {
namespace {

using store::Nanoseconds;
using Event = Timeline::Event;

constexpr Nanoseconds kFinestGrain = 1000;
constexpr std::size_t kMostThreads = 32;

void sort_by_start(Timeline::Row& events) {
  std::ranges::stable_sort(events, {}, [](const Event& event) { return std::pair(event.start, -event.end); });
}

void absorb(Event& merged, const Event& next) {
  merged.busy += std::clamp<Nanoseconds>(next.end - merged.end, 0, next.busy);
  merged.end = std::max(merged.end, next.end);
  merged.count += next.count;
  merged.correlation = 0;
  if (merged.name != next.name) merged.name = 0;
  if (merged.facts != next.facts) merged.facts = 0;
}

// Each event goes into the first row that is free by then.
std::vector<Timeline::Row> stack_in_rows(const Timeline::Row& sorted) {
  std::vector<Timeline::Row> rows;
  for (const Event& event : sorted) {
    std::size_t row = 0;
    while (row < rows.size() && row + 1 < Timeline::kMostRows && rows[row].back().end > event.start) ++row;
    if (row == rows.size()) rows.emplace_back();
    rows[row].push_back(event);
  }
  return rows;
}

// The GPU time that one thread launched.
class Launched {
 public:
  void add(Nanoseconds when, Nanoseconds gpu_ns) { totals_.emplace_back(when, gpu_ns); }
  void finish() {
    std::ranges::sort(totals_);
    for (std::size_t at = 1; at < totals_.size(); ++at) totals_[at].second += totals_[at - 1].second;
  }
  Nanoseconds within(const Event& range) const { return before(range.end) - before(range.start); }

 private:
  Nanoseconds before(Nanoseconds time) const {
    const auto next = std::ranges::lower_bound(totals_, std::pair<Nanoseconds, Nanoseconds>(time, INT64_MIN));
    return next == totals_.begin() ? 0 : std::prev(next)->second;
  }

  std::vector<std::pair<Nanoseconds, Nanoseconds>> totals_;  // at each call, of all calls so far
};

}  // namespace

Timeline::Timeline(const statistics::Selection& events, std::size_t most) : most_(most) {
  const store::Origins& origins = events.trace.origins;
  events.each_range([&](const store::NvtxRange& range) {
    add({range.process, Lane::ranges, 0, range.thread},
        {range.start, range.end,
         names.number_of(names::display_name(origins.name(range.domain), origins.name(range.name))),
         facts.number_of({.spans_threads = range.style == store::RangeStyle::start_end})});
  });
  const auto add_to = [&](Lane lane) {
    return [&, lane](const store::HostCall& call) {
      add({call.process, lane, 0, call.thread},
          {call.start, call.end, names.number_of(origins.name(call.name)),
           facts.number_of({.error = call.error}), call.correlation});
    };
  };
  events.each_cuda_call(add_to(Lane::cuda));
  events.each_os_call(add_to(Lane::os));
  add_work(events);
  for (const Api api : {Api::opencl, Api::opengl}) add_api(events, api);
  add_states(events);
  if (grain > 0) merge_short_events();
  time_ranges_on_gpu(events);
  for (auto& [track, own] : unsorted_) {
    sort_by_start(own);
    tracks[track] = stack_in_rows(std::exchange(own, {}));
  }
}

void Timeline::add(const Track& track, const Event& event) {
  unsorted_[track].push_back(event);
  if (++count_ <= most_) return;
  // Room is made for many more, so that this is rare. A track keeps one event at least.
  const std::size_t enough = std::max(most_ / 2, 2 * unsorted_.size());
  if (grain > 0) merge_short_events();
  while (count_ > enough) {
    grain = std::max(2 * grain, kFinestGrain);
    merge_short_events();
  }
}

void Timeline::add_work(const statistics::Selection& events) {
  const store::Trace& trace = events.trace;
  LaunchLines lines(trace.report, trace.origins);
  events.each_work({.with_calls = true}, [&](const store::GpuWork& work) {
    const bool is_kernel = work.kind == store::WorkKind::kernel;
    const std::uint32_t name = names.number_of(is_kernel ? trace.report.kernels.at(work.kernel).short_name
                                                         : trace.origins.name(work.name));
    const Facts own = is_kernel
                          ? Facts{lines.of(work.origin().stack, work.kernel),
                                  operator_around(trace.origins, work.origin().scope), work.grid, work.block}
                          : Facts{.bytes = work.kind < store::WorkKind::gpu_fault ? work.amount : 0};
    const bool on_stream = work.is_on_stream();
    add({work.process, on_stream ? Lane::stream : Lane::paging, work.device, on_stream ? work.stream : 0},
        {work.start, work.end, name, facts.number_of(own), on_stream ? work.correlation : 0});
  });
}

void Timeline::add_api(const statistics::Selection& events, Api api) {
  const store::Origins& origins = events.trace.origins;
  events.each_api_call(api, [&](const store::HostCall& call) {
    add({call.process, Lane::api, 0, call.thread,
         titles.number_of(name_of(api) + (" calls, thread " + std::to_string(call.thread)))},
        {call.start, call.end, names.number_of(origins.name(call.name)),
         facts.number_of({.error = call.error}), call.correlation});
  });
  events.each_api_work(api, [&](const store::ApiWork& work) {
    add({work.process, work.kind > ApiWorkKind::group ? Lane::frames : Lane::queue, 0, work.queue,
         titles.number_of(statistics::row_of(work))},
        {work.start, work.end, names.number_of(origins.name(work.name)),
         facts.number_of({.bytes = work.bytes}), work.correlation});
  });
}

// Of the threads that ran longest.
void Timeline::add_states(const statistics::Selection& events) {
  const statistics::HostSelection host(events);
  std::map<store::Id, Nanoseconds> times;
  host.each_span([&](const store::ThreadSpan& span) {
    if (span.state == ThreadState::running) times[span.thread] += span.end - span.start;
  });
  std::vector<std::pair<store::Id, Nanoseconds>> busiest(times.begin(), times.end());
  std::ranges::stable_sort(busiest, std::greater(), [](const auto& entry) { return entry.second; });
  busiest.resize(std::min(busiest.size(), kMostThreads));
  std::map<store::Id, std::uint32_t> shown;
  for (const auto& [id, time] : busiest) {
    const store::HostThread& thread = host.whole.threads.at(id);
    shown[id] = titles.number_of(
        fmt::format("State of thread {} ({}) in process {}", thread.tid, thread.name, thread.pid));
  }
  host.each_span([&](const store::ThreadSpan& span) {
    if (const auto title = shown.find(span.thread); title != shown.end()) {
      add({kNoProcess, Lane::states, 0, span.thread, title->second},
          {span.start, span.end, names.number_of(name_of(span.state)),
           facts.number_of({.place = host.place_of(span)})});
    }
  });
}

// Short events that start in the same multiple of the grain become one, unless a longer one lies between
// them.
void Timeline::merge_short_events() {
  const auto can_merge = [&](const Event& event) { return event.count > 1 || event.busy < grain; };
  count_ = 0;
  for (auto& [track, own] : unsorted_) {
    sort_by_start(own);
    Row kept;
    for (const Event& event : own) {
      if (!kept.empty() && can_merge(kept.back()) && can_merge(event) &&
          kept.back().start / grain == event.start / grain) {
        absorb(kept.back(), event);
      } else {
        kept.push_back(event);
      }
    }
    own = std::move(kept);
    count_ += own.size();
  }
}

void Timeline::time_ranges_on_gpu(const statistics::Selection& events) {
  const auto has_ranges = [](const auto& entry) { return entry.first.lane == Lane::ranges; };
  if (!events.trace.settings.cuda || std::ranges::none_of(unsorted_, has_ranges)) return;
  std::map<store::Id, std::map<std::int64_t, Launched>> launched;  // by process and thread
  events.of_any_name().each_work({.with_calls = true}, [&](const store::GpuWork& work) {
    if (work.call) launched[work.process][work.call->thread].add(work.call->start, work.duration());
  });
  for (auto& [process, threads] : launched) {
    for (auto& [thread, own] : threads) own.finish();
  }
  for (auto& [track, ranges] : unsorted_) {
    if (track.lane != Lane::ranges) continue;
    for (Event& range : ranges) {
      if (range.count > 1) continue;
      range.gpu_ns = 0;
      for (const auto& [thread, own] : launched[track.process]) {
        if (thread == track.number || facts.values[range.facts].spans_threads)
          range.gpu_ns += own.within(range);
      }
    }
  }
}

}  // namespace kprof::query
