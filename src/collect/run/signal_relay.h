#pragma once

#include <sys/types.h>

#include <csignal>

#include "common/base/unique_fd.h"

namespace kprof::collect {

// Keeps kprof alive through Ctrl-C, SIGTERM and the like, and sees that the application gets each once: a
// signal sent to kprof alone is passed on, one sent to the whole process group is not. To tell them apart an
// idle `cat` stands in the group as a witness. Create the relay before any thread.
class SignalRelay {
 public:
  SignalRelay();
  SignalRelay(SignalRelay&&) = delete;
  ~SignalRelay();

  // Readable when a signal has come or a child has ended.
  int fd() const { return signals_.get(); }
  // What kprof's own parent had blocked.
  const sigset_t& inherited_mask() const { return inherited_mask_; }

  // Deals with the signals that have come, for `application` unless it is 0. Returns the last one that asks
  // to stop, or 0.
  int relay(pid_t application);

 private:
  void start_witness();
  void stop_witness();
  bool witness_was_hit();

  sigset_t inherited_mask_{};
  UniqueFd signals_;
  pid_t witness_ = 0;
  UniqueFd witness_line_;
};

}  // namespace kprof::collect
