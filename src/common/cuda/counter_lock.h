#pragma once

#include <chrono>
#include <string>

#include "common/base/unique_fd.h"

namespace kprof {

// A GPU's counters serve one process at a time, so kprof processes on a machine take turns. The lock is the
// name of an abstract socket: it needs no file or permission, and ends with its process. A forked child
// does not share it. Whoever waits for it sends a byte there.
class CounterLock {
 public:
  static constexpr std::chrono::seconds kLongestWait{120};

  // `gpu` identifies the device across processes.
  explicit CounterLock(const std::string& gpu, std::chrono::milliseconds longest_wait = kLongestWait);
  CounterLock(CounterLock&&) = delete;
  ~CounterLock();

  // False if another process kept the lock for the whole wait.
  bool held() const { return held_; }
  // Whether another has waited for it since it was taken.
  bool is_wanted() const;

 private:
  UniqueFd socket_;
  bool held_ = true;
};

}  // namespace kprof
