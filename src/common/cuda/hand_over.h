#pragma once

#include <cupti_result.h>

#include <atomic>
#include <chrono>
#include <functional>

namespace kprof {

// A process that is killed loses its CounterLock before the driver has taken the counters from it, so whoever
// opens them next may find them busy for a moment. Safe to use from several threads.
class HandOver {
 public:
  static constexpr std::chrono::seconds kLongestWait{5};

  static HandOver& of_this_process();
  explicit constexpr HandOver(std::chrono::milliseconds longest_wait) : longest_wait_(longest_wait) {}

  // Repeats `open` while it finds the hardware busy, and returns its last result. Once a wait has been in
  // vain the holder is there to stay, and no later call waits.
  CUptiResult await(const std::function<CUptiResult()>& open);

 private:
  std::chrono::milliseconds longest_wait_;
  std::atomic<bool> waited_in_vain_ = false;
};

}  // namespace kprof
