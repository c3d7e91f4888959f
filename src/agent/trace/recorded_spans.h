#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

namespace kprof::agent {

// The parts of a run that are recorded: all of it, or those between cudaProfilerStart and cudaProfilerStop.
// Events come late, so they are judged by their time or by the call that caused them. Thread-safe.
class RecordedSpans {
 public:
  // Does nothing if it is in that state already. `call` is the correlation id of the call that asks.
  void set(bool on, std::uint64_t time, std::uint32_t call) {
    const std::lock_guard lock(mutex_);
    if (on_.exchange(on) == on) return;
    times_.push_back(time);
    calls_.push_back(call);
  }

  bool is_on() const { return on_; }
  bool has_time(std::uint64_t time) const { return is_inside(times_, time); }
  bool has_call(std::uint32_t call) const { return is_inside(calls_, call); }

 private:
  bool is_inside(const std::vector<std::uint64_t>& switches, std::uint64_t point) const {
    const std::lock_guard lock(mutex_);
    return (std::ranges::upper_bound(switches, point) - switches.begin()) % 2 == 1;
  }

  mutable std::mutex mutex_;
  std::atomic<bool> on_ = false;
  std::vector<std::uint64_t> times_;  // where it went on, off, on, ...
  std::vector<std::uint64_t> calls_;
};

}  // namespace kprof::agent
