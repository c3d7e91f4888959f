#pragma once

// Where the time between two events is no wait of the GPU's: the profiler was off, or one of them is outside
// the selected NVTX ranges.

#include "report/statistics/selection.h"

namespace kprof::statistics {

// The selection must outlive it.
class Interruptions {
 public:
  explicit Interruptions(const Selection& events);

  // Whether work must come with its call.
  bool needs_calls() const {
    return !events_.filter.ranges.empty() || !events_.trace.settings.capture_range.empty();
  }
  bool is_in_ranges(Id scope);
  bool is_in_ranges(const store::GpuWork& work) { return is_in_ranges(work.call ? work.call->scope : 0); }
  // Whether the profiler was stopped since its GPU's last work. Must hear of all work, in order.
  bool follows_stop(const store::GpuWork& work);

 private:
  void find_ends_of_captures();

  const Selection& events_;
  std::unordered_map<Id, bool> scopes_;
  std::map<Id, std::vector<store::HostCall>> stops_;  // by process, in order
  std::map<store::Gpu, std::ptrdiff_t> stops_passed_;
};

}  // namespace kprof::statistics
