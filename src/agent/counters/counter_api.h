#pragma once

#include "agent/gpu/phases.h"
#include "agent/replay/gpu.h"
#include "common/cuda/cupti.h"
#include "common/cuda/hand_over.h"

namespace kprof::agent {

// One of CUPTI's ways to collect counters in a context. Throws Refusal and Fault.
class CounterApi {
 public:
  struct Tools {
    const Cupti& cupti;
    CUcontext context;
    const wire::Device& device;
    Phases& phases;

    void check(CUptiResult result, const char* action) const {
      if (result == CUPTI_ERROR_HARDWARE_BUSY)
        throw Refusal{wire::SkipReason::counters_busy, cupti.error_name(result)};
      cupti.check(result, action);
    }
    template <class Params>
    Params call(CUptiResult (*function)(Params*), Params params, const char* action) const {
      check(function(&params), action);
      return params;
    }
    // For the calls that take the hardware, which a killed process may still hold.
    template <class Params>
    Params take(CUptiResult (*function)(Params*), Params params, const char* action) const {
      check(HandOver::of_this_process().await([&] { return function(&params); }), action);
      return params;
    }
  };

  struct Request {
    const wire::CounterConfig& config;
    Ranges ranges;
    // Set for one pass of application replay, which adds to the image of the run before, if there is one.
    std::optional<std::uint32_t> pass;
    wire::Bytes image;

    // A full image drops a pass in silence if its ranges are not those of the first. With room for one more,
    // the count shows it.
    std::uint32_t room() const { return ranges.count() + 1; }
    CUpti_ProfilerRange range_mode() const { return ranges.is_pushed ? CUPTI_UserRange : CUPTI_AutoRange; }
    CUpti_ProfilerReplayMode replay_mode() const { return pass ? CUPTI_ApplicationReplay : CUPTI_UserReplay; }
  };

  virtual ~CounterApi() = default;

  // As Counters::can_pause.
  virtual bool can_pause() const = 0;
  // About what each range adds to an image.
  virtual std::size_t bytes_per_range(const wire::CounterConfig& config) const = 0;
  virtual std::unique_ptr<Collection> open(Request request) const = 0;
};

// Deprecated, but it can pause within a pass, which keeps cache flushes and restores from costing a range
// each.
std::unique_ptr<CounterApi> make_profiling_api(const CounterApi::Tools& tools);
std::unique_ptr<CounterApi> make_range_profiler(const CounterApi::Tools& tools);

}  // namespace kprof::agent
