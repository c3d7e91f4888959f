#include "report/statistics/gpu_use.h"

#include <algorithm>

#include "report/statistics/interruptions.h"

namespace kprof::statistics {
namespace {

using store::GpuWork;
using store::WorkKind;

constexpr std::int64_t kLaunchesPerStretch = 32;
// No GPU runs more kernels at once.
constexpr std::size_t kMostRunning = 128;

// Takes one GPU's work in order of its start.
class Sweep {
 public:
  explicit Sweep(const Selection& events) : events_(events) {}

  void note_stop() { is_interrupted_ = use.was_stopped = true; }

  void add(const GpuWork& work, bool is_in_ranges) {
    if (is_in_ranges) {
      add_time(work);
    } else if (work.is_on_stream() || work.end > busy_until_) {
      is_interrupted_ = true;
    }
    busy_until_ = std::max(busy_until_, work.end);
    std::erase_if(running_, [&](const auto& kernel) { return kernel.second <= work.start; });
    if (work.kind == WorkKind::migration || work.kind == WorkKind::gpu_fault) add_paging(work);
    if (work.kind == WorkKind::kernel && events_.has(work)) add_kernel(work);
    if (work.kind == WorkKind::copy && events_.has(work)) add_copy(work);
  }

  GpuUse use;

 private:
  void add_time(const GpuWork& work) {
    const Nanoseconds pause = is_interrupted_ ? 0 : work.start - std::min(busy_until_, work.start);
    if (is_interrupted_) counted_until_ = std::max(counted_until_, work.start);
    is_interrupted_ = false;
    use.span += std::max<Nanoseconds>(work.end - counted_until_, 0);
    counted_until_ = std::max(counted_until_, work.end);
    if (pause >= kShortestGap) add_gap(pause, work);
    add_to_stretch(pause, work);
  }

  void add_gap(Nanoseconds pause, const GpuWork& next) {
    ++use.gaps;
    use.gap_time += pause;
    launches_ = 0;
    if (pause <= use.longest_gap) return;
    use.longest_gap = pause;
    use.after_longest_gap = next;
  }

  void add_to_stretch(Nanoseconds pause, const GpuWork& work) {
    // A graph is the cure already.
    if (work.graph != 0) launches_ = 0;
    const bool is_launch = work.kind == WorkKind::kernel && work.graph == 0;
    if (launches_ == 0) {
      if (!is_launch) return;
      stretch_start_ = std::max(work.start, busy_until_);
      busy_ = waited_ = 0;
    } else {
      waited_ += pause;
    }
    busy_ += std::max(work.end, busy_until_) - std::max(work.start, busy_until_);
    launches_ += is_launch;
    if (launches_ < kLaunchesPerStretch) return;
    launches_ = 0;
    if (busy_ >= waited_) return;
    if (use.starved_launches == 0) use.first_starved = stretch_start_;
    use.starved_launches += kLaunchesPerStretch;
    use.starved_time += busy_ + waited_;
    use.starved_busy_time += busy_;
  }

  void add_kernel(const GpuWork& work) {
    GpuUse::KernelTime& time = use.kernels[work.kernel];
    time.total += work.duration();
    time.paging += std::clamp(paging_until_, work.start, work.end) - work.start;
    if (running_.size() < kMostRunning) running_.emplace_back(work.kernel, work.end);
  }

  void add_paging(const GpuWork& work) {
    const Nanoseconds from = std::max(work.start, paging_until_);
    for (const auto& [kernel, end] : running_) {
      use.kernels[kernel].paging += std::max<Nanoseconds>(std::min(end, work.end) - from, 0);
    }
    paging_until_ = std::max(paging_until_, work.end);
  }

  void add_copy(const GpuWork& work) {
    const auto is_pageable = [&](Id memory) { return events_.trace.origins.name(memory) == "Pageable"; };
    if (is_pageable(work.source) == is_pageable(work.destination)) return;
    ++use.pageable_copies;
    use.pageable_bytes += work.amount;
    use.pageable_time += work.duration();
    if (work.duration() > use.longest_pageable_copy.duration())
      use.longest_pageable_copy = {work.process, work.start, work.end};
  }

  const Selection& events_;
  bool is_interrupted_ = true;  // the time since the last work does not count
  Nanoseconds busy_until_ = INT64_MIN;
  Nanoseconds counted_until_ = INT64_MIN;
  std::int64_t launches_ = 0;  // of the current stretch
  Nanoseconds stretch_start_ = 0;
  Nanoseconds busy_ = 0;
  Nanoseconds waited_ = 0;
  Nanoseconds paging_until_ = INT64_MIN;
  std::vector<std::pair<Id, Nanoseconds>> running_;  // kernels, with their ends
};

}  // namespace

std::map<std::pair<Id, std::int32_t>, GpuUse> measure_gpu_use(const Selection& events) {
  using enum WorkKind;
  std::map<std::pair<Id, std::int32_t>, Sweep> sweeps;
  Interruptions interruptions(events);
  events.of_same_processes_and_time().each_work(
      {{kernel, copy, memset, migration, prefetch, gpu_fault}, interruptions.needs_calls(), true},
      [&](const GpuWork& work) {
        Sweep& sweep = sweeps.try_emplace({work.process, work.device}, events).first->second;
        if (interruptions.follows_stop(work)) sweep.note_stop();
        sweep.add(work, interruptions.is_in_ranges(work));
      });
  std::map<std::pair<Id, std::int32_t>, GpuUse> uses;
  for (auto& [gpu, sweep] : sweeps) uses[gpu] = std::move(sweep.use);
  return uses;
}

}  // namespace kprof::statistics
