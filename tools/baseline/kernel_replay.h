#pragma once

#include "metric_set.h"

struct CUpti_RangeProfiler_Object;

namespace kprof::baseline {

// While it runs, CUPTI repeats each launch of the context, from any thread, once for every pass. Throws
// Fault.
class KernelReplay {
 public:
  // Starts it, with room for that many launches.
  KernelReplay(CUcontext context, const MetricSet& metrics, std::size_t launches);

  // Later launches run once. Does nothing the second time.
  void stop();
  // Stops, gives up the GPU's counters, and returns an image with a range for each of the `launches`
  // replayed.
  Image finish(std::size_t launches);

 private:
  CUpti_RangeProfiler_Object* profiler_;
  Image counters_;
  bool running_ = true;
};

}  // namespace kprof::baseline
