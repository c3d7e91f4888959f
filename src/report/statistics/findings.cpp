#include "report/statistics/findings.h"

#include <algorithm>
#include <utility>

#include "common/base/text.h"
#include "common/base/units.h"
#include "report/statistics/gpu_use.h"
#include "report/statistics/idle_causes.h"
#include "report/statistics/interruptions.h"
#include "report/statistics/replay_command.h"
#include "report/statistics/rows.h"

namespace kprof::statistics {
namespace {

using store::HostCall;

// docs/trace.md states these.
constexpr double kIdleShare = 0.1;
constexpr double kStarvedShare = 0.05;
constexpr double kPagingShare = 0.25;
constexpr std::int64_t kLeastPageableBytes = 1'000'000;
constexpr std::int64_t kLeastNeedlessWaits = 10;
constexpr Nanoseconds kAtOnce = 50'000;
constexpr std::size_t kTopKernels = 3;

double share(std::int64_t part, std::int64_t whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

std::string percent(std::int64_t part, std::int64_t whole) {
  return format_fixed(100 * share(part, whole), 0) + "%";
}

std::string time_text(Nanoseconds time) { return format_scaled(static_cast<double>(time), "ns", 1); }

// As --time takes it.
std::string moment(Nanoseconds time) { return format_fixed(static_cast<double>(time) / 1e9, 4) + " s"; }

// Ends a finding that no name or stream narrows.
const char* caveat(const Selection& events) {
  return events.filter.hides_work() ? " That counts work of every name and stream." : "";
}

const char* describe_span(const Selection& events, const GpuUse& use) {
  if (!events.filter.ranges.empty()) return "its time in the selected ranges";
  return use.was_stopped ? "its time while the profiler was on" : "the time from its first work to its last";
}

// What the thread that ended a gap did during most of it.
std::string cause_of_gap(const Selection& events, const GpuUse& use) {
  const store::Trace& trace = events.trace;
  const store::GpuWork& next = use.after_longest_gap;
  const auto submitted = next.is_on_stream() ? trace.cuda_call(next.process, next.correlation) : std::nullopt;
  if (!submitted) return "";
  const Nanoseconds from = next.start - use.longest_gap;
  std::map<Id, Nanoseconds> times;
  const auto add = [&](const HostCall& call) {
    const Nanoseconds overlap = std::min(call.end, next.start) - std::max(call.start, from);
    if (overlap > 0 && call.process == next.process && call.thread == submitted->thread)
      times[call.name] += overlap;
  };
  const Selection around = events.of_same_processes_and_time();
  // The operating-system calls within a CUDA call say less than it does.
  for (const auto each_call : {&Selection::each_cuda_call, &Selection::each_os_call}) {
    times.clear();
    (around.*each_call)(add);
    for (const auto& [name, time] : times) {
      if (2 * time > use.longest_gap) return ", most of which the host spent in " + trace.origins.name(name);
    }
  }
  return "";
}

void find_in_gpu_use(const Selection& events, const GpuUse& use, const std::string& gpu,
                     std::vector<Finding>& found) {
  if (share(use.gap_time, use.span) >= kIdleShare) {
    found.push_back(
        {"gpu_idle", use.gap_time,
         gpu + " was idle for " + time_text(use.gap_time) + ", " + percent(use.gap_time, use.span) + " of " +
             describe_span(events, use) + ", in " + format_count(use.gaps, "gap", "gaps") +
             " of 1 ms or more. The longest is " + time_text(use.longest_gap) + " from " +
             moment(use.after_longest_gap.start - use.longest_gap) + cause_of_gap(events, use) + "." +
             caveat(events),
         "Overlap the host's work with the GPU's, or leave set-up out with --profile-from-start off.",
         use.after_longest_gap.start - use.longest_gap, use.after_longest_gap.start});
  }
  if (share(use.starved_time, use.span) >= kStarvedShare) {
    found.push_back({"launch_bound", use.starved_time,
                     gpu + " waited for launches: " + std::to_string(use.starved_launches) +
                         " short kernels kept it busy for " +
                         percent(use.starved_busy_time, use.starved_time) + " of the " +
                         time_text(use.starved_time) + " they took, first at " + moment(use.first_starved) +
                         "." + caveat(events),
                     "Fuse them, give each more work, or launch them as a CUDA graph.", use.first_starved,
                     use.first_starved + std::min(use.starved_time, kShortestGap)});
  }
  if (use.pageable_bytes >= kLeastPageableBytes) {
    found.push_back(
        {"pageable_copies", use.pageable_time,
         gpu + " spent " + time_text(use.pageable_time) + " on " +
             format_count(use.pageable_copies, "copy", "copies") +
             " from or to pageable host memory: " + format_fixed(megabytes(use.pageable_bytes), 1) +
             " MB at " + format_fixed(share(use.pageable_bytes, use.pageable_time), 1) + " GB/s.",
         "Pinned memory copies faster and beside kernels: cudaMallocHost, or pin_memory=True.",
         use.longest_pageable_copy.start, use.longest_pageable_copy.end});
  }
  for (const auto& [kernel, time] : use.kernels) {
    if (share(time.paging, time.total) < kPagingShare) continue;
    found.push_back({"migration_bound", time.paging,
                     events.trace.report.kernels.at(kernel).short_name + " spent " +
                         percent(time.paging, time.total) + " of its " + time_text(time.total) +
                         " while managed memory was paged in on demand.",
                     "Move the memory first with cudaMemPrefetchAsync, or initialise it on the GPU.", 0, 0,
                     events.trace.report.kernels.at(kernel).short_name});
  }
}

// It comes with a finding that the GPU waited.
void find_idle_causes(const Selection& events, std::vector<Finding>& found) {
  const auto wait = std::ranges::find_if(found, [](const Finding& finding) {
    return finding.code == "gpu_idle" || finding.code == "launch_bound";
  });
  if (wait == found.end()) return;
  const IdleTime idle = explain_idle_time(events);
  if (idle.total == 0) return;
  found.push_back(
      {"idle_causes", idle.total, describe(idle) + caveat(events), advice_for(idle), wait->from, wait->to});
}

// A wait is needless if the thread's next call, at once, only launches more or waits again.
void find_needless_waits(const Selection& events, std::vector<Finding>& found) {
  const store::Origins& origins = events.trace.origins;
  const auto is_wait = [](const std::string& name) {
    return name.ends_with("DeviceSynchronize") || name.ends_with("StreamSynchronize") ||
           name == "cuCtxSynchronize";
  };
  struct Thread {
    std::optional<HostCall> wait;  // its last call, if that was one
    bool copied = false;           // since its last wait, which is then how it gets the result
  };
  std::map<std::pair<Id, std::int32_t>, Thread> threads;
  std::int64_t count = 0;
  Nanoseconds lost = 0;
  HostCall first;
  Interruptions interruptions(events);
  events.of_same_processes_and_time().each_cuda_call([&](const HostCall& call) {
    const std::string& name = origins.name(call.name);
    Thread& thread = threads[{call.process, call.thread}];
    if (const auto wait = std::exchange(thread.wait, {}); wait && call.start - wait->end <= kAtOnce) {
      // After a wait for one stream, one for another may be needed.
      const bool again = is_wait(name) && !contains(origins.name(wait->name), "Stream");
      if (again || contains(name, "Launch")) {
        if (count++ == 0) first = *wait;
        lost += call.end - wait->end;
      }
    }
    thread.copied |= contains(name, "Memcpy") && contains(name, "Async");
    if (is_wait(name) && !std::exchange(thread.copied, false) && interruptions.is_in_ranges(call.scope))
      thread.wait = call;
  });
  if (count < kLeastNeedlessWaits) return;
  found.push_back(
      {"needless_sync", lost,
       std::to_string(count) + " synchronisations were followed at once by a launch or by another, first " +
           origins.name(first.name) + " at " + moment(first.start) +
           ". The work queue then stood empty for " + time_text(lost) + "." + caveat(events),
       "Unless the host times them or reads mapped memory there, remove them: a stream keeps its order.",
       first.start, first.start, origins.name(first.name)});
}

void find_top_kernels(const Selection& events, std::vector<Finding>& found) {
  std::map<Id, std::pair<Nanoseconds, double>> kernels;
  Nanoseconds all = 0;
  const Selection whole(events.trace);
  whole.each_work({{store::WorkKind::kernel}, !events.filter.ranges.empty()},
                  [&](const store::GpuWork& work) {
                    all += work.duration();
                    if (!events.has(work)) return;
                    auto& [time, launches] = kernels[work.kernel];
                    time += work.duration();
                    ++launches;
                  });
  std::multimap<Nanoseconds, Id, std::greater<>> top;
  for (const auto& [kernel, totals] : kernels) top.emplace(totals.first, kernel);
  while (top.size() > kTopKernels) top.erase(std::prev(top.end()));
  if (top.empty()) return;
  Finding finding{"top_kernels"};
  std::vector<WantedKernel> wanted;
  for (const auto& [time, kernel] : top) {
    finding.time += time;
    wanted.push_back({kernel, static_cast<double>(time) / kernels.at(kernel).second});
  }
  finding.advice = replay_command(events.trace, find_steady_states(events.trace), wanted, "");
  finding.name = events.trace.report.kernels.at(wanted.front().kernel).short_name;
  const bool is_part = !events.filter.empty();
  finding.text = fmt::format("The top {}{}{} {} of the {} that {} ran.{}",
                             top.size() == 1 ? "" : std::to_string(top.size()) + " ",
                             is_part ? "selected " : "", top.size() == 1 ? "kernel takes" : "kernels take",
                             percent(finding.time, all), time_text(all), is_part ? "all kernels" : "kernels",
                             finding.advice.empty() ? "" : " To see why:");
  found.push_back(finding);
}

}  // namespace

std::vector<Finding> findings_in(const Selection& events) {
  std::vector<Finding> found;
  const auto uses = measure_gpu_use(events);
  for (const auto& [gpu, use] : uses) {
    const std::string name = uses.size() == 1 ? "The GPU"
                                              : "GPU " + std::to_string(gpu.second) + " of process " +
                                                    std::to_string(events.trace.pid(gpu.first));
    find_in_gpu_use(events, use, name, found);
  }
  find_idle_causes(events, found);
  find_needless_waits(events, found);
  std::ranges::stable_sort(found, std::greater(), &Finding::time);
  find_top_kernels(events, found);
  return found;
}

void list_findings(const Selection& events, const RowVisitor& visit) {
  for (const Finding& finding : findings_in(events))
    visit({finding.code, finding.time, finding.text, finding.advice});
}

}  // namespace kprof::statistics
