#pragma once

#include "agent/gpu/phases.h"
#include "agent/replay/gpu.h"
#include "common/cuda/counter_lock.h"
#include "common/cuda/cupti.h"
#include "common/cuda/hand_over.h"

namespace kprof::agent {

struct CounterTools {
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
  Params take(CUptiResult (*function)(Params*), Params params, const char* action, bool waits = true) const {
    if (!waits) return call(function, params, action);
    check(HandOver::of_this_process().await([&] { return function(&params); }), action);
    return params;
  }
};

struct CounterRequest {
  const wire::CounterConfig& config;
  Ranges ranges;
  // Set for one pass of application replay, which adds to the image of the run before, if there is one.
  std::optional<std::uint32_t> pass;
  wire::Bytes image;
  bool waits = true;  // for hardware that is busy

  // A full image drops a pass in silence if its ranges are not those of the first. With room for one more,
  // the count shows it.
  std::uint32_t room() const { return ranges.count() + 1; }
  CUpti_ProfilerRange range_mode() const { return ranges.is_pushed ? CUPTI_UserRange : CUPTI_AutoRange; }
  CUpti_ProfilerReplayMode replay_mode() const { return pass ? CUPTI_ApplicationReplay : CUPTI_UserReplay; }
};

// CUPTI's hold on a GPU's counters, which shuts other processes out for as long as it lives. Destroying it
// may wait for the GPU. Throws Refusal and Fault.
class CounterSession : public Collection {
 public:
  explicit CounterSession(const CounterTools& tools);
  CounterSession(CounterSession&&) = delete;

  // With `is_for_several` it leaves room for somewhat larger requests.
  void open(CounterRequest request, bool is_for_several);
  // Call once all passes of the request before have run, or none. False if it takes another session.
  bool serve_next(const CounterRequest& request);

  wire::Bytes take_image() override;
  // Leaves the session fit for another request.
  wire::Bytes copy_image();

  bool is_wanted_elsewhere() const { return turn_.is_wanted(); }

 protected:
  static constexpr const char* kOpening = "opening the counters";

  virtual std::size_t image_size(const wire::CounterConfig& config, std::uint32_t ranges) = 0;
  // Makes `image` an empty one. Its size was the latest to be asked for.
  virtual void clear(const wire::CounterConfig& config, std::uint32_t ranges,
                     std::span<std::uint8_t> image) = 0;
  // Whether a later request's image may have fewer than room() ranges.
  virtual bool takes_smaller_images() const = 0;
  // CUPTI knows the address of `image` from here on.
  virtual void begin(const CounterRequest& request, std::span<std::uint8_t> image) = 0;
  // As serve_next, with the image already cleared.
  virtual bool begin_again(const CounterRequest& request, std::span<std::uint8_t> image) = 0;

  const CounterTools& tools() const { return tools_; }
  std::uint32_t room() const { return room_; }
  bool pushes() const { return pushes_; }

 private:
  std::span<std::uint8_t> image() { return {buffer_.data(), image_size_}; }

  const CounterTools& tools_;
  CounterLock turn_;
  wire::Bytes buffer_;
  std::size_t image_size_ = 0;
  std::uint32_t room_ = 0;
  bool pushes_ = false;
};

}  // namespace kprof::agent
