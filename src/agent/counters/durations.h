#pragma once

#include <deque>
#include <mutex>
#include <unordered_map>

#include "agent/replay/gpu.h"
#include "common/cuda/cupti.h"

namespace kprof::agent {

// Times launches in the application's own run, from CUPTI's activity records, which need no counter
// permission. CUPTI's buffer callbacks take no argument of ours, so a process uses one of these at a time,
// and destroys none.
class Durations {
 public:
  // `report` is called from CUPTI's thread too.
  Durations(const Cupti& cupti, RecordSink report);

  // With neither a launch nor a timer, the kernel is not selected but must not be mistaken for one that is.
  struct Expected {
    std::string kernel;
    std::optional<wire::LaunchId> launch;
    std::optional<std::size_t> timer;
  };

  // Call before the launch runs. `call` is CUPTI's correlation id, which all kernels of a graph launch share.
  void expect(std::uint32_t call, Expected kernel);
  void forget(std::uint32_t call);
  // Reports every launch that has finished.
  void flush();
  // Nothing is timed before the first of these, or after the second until it is called again.
  void start();
  void stop();
  bool is_started() const { return is_started_; }
  // No kernel is timed while the guard lives. The GPU must be idle.
  Guard pause();
  // Of the kernels that flush() has seen finished.
  wire::Times read(std::size_t timer);

 private:
  static void take_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer, std::size_t size,
                          std::size_t valid);
  void take(const KernelRecord& record);

  const Cupti& cupti_;
  RecordSink report_;
  bool is_started_ = false;
  std::mutex mutex_;
  std::unordered_map<std::uint32_t, std::deque<Expected>> expected_;
  std::unordered_map<std::size_t, wire::Times> times_;  // by timer
};

}  // namespace kprof::agent
