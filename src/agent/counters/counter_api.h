#pragma once

#include "agent/counters/counter_session.h"

namespace kprof::agent {

// One of CUPTI's ways to collect counters in a context. Throws Refusal and Fault.
class CounterApi {
 public:
  virtual ~CounterApi() = default;

  // As Counters::can_pause.
  virtual bool can_pause() const = 0;
  // About what each range adds to an image. Unless it can pause, no session may exist.
  virtual std::size_t bytes_per_range(const wire::CounterConfig& config) const = 0;
  virtual std::unique_ptr<CounterSession> new_session() const = 0;
};

// Deprecated, but it can pause within a pass, which keeps cache flushes and restores from costing a range
// each.
std::unique_ptr<CounterApi> make_profiling_api(const CounterTools& tools);
std::unique_ptr<CounterApi> make_range_profiler(const CounterTools& tools);

}  // namespace kprof::agent
