#pragma once

#include "agent/replay/host_watch.h"

namespace kprof::agent {

// Answers for the memory outside the GPU during one replay, whatever addresses its kernels come by. While the
// application's other threads sleep, it is rewound and put back. While they run it is never written, and any
// write by a kernel is owned up to.
class HostGuard {
 public:
  // Keeps the state that the real run left. The GPU must be idle. Throws Refusal.
  HostGuard(HostWatch& watch, const Window& window);

  // Whether the kernels must first run once under the counters that show their traffic.
  bool needs_audit() const { return needs_audit_; }
  // Takes note of what an audit saw of one kernel, and says why its work must not run again.
  std::optional<Refusal> judge(const Work& work, const wire::Traffic& traffic);

  // Throws Refusal if a thread has woken.
  void begin_pass();
  // Gives the work what its real run found.
  void rewind(const Work& work);
  void issue(const Operation& operation) const {
    (repeats_copies_ && operation.copy_with_host ? operation.copy_with_host : operation.issue)();
  }
  // Returns what the application must be told.
  std::vector<wire::Notice> put_back();

 private:
  bool has_unsaved_memory() const;
  std::optional<Refusal> judge_host_use(const Work& work, bool writes);
  void keep_unwatched(const Window& window);
  void restore_end();

  HostWatch& watch_;
  ParkedCheck still_parked_;     // null if threads run, or nothing needs it
  std::optional<Refusal> busy_;  // names the thread
  Snapshot unwatched_;           // pinned memory as the real run left it: saved, only hashed, or neither
  Snapshot foreign_;             // only hashed
  Snapshot::Checkpoint end_ = 0;
  std::optional<Snapshot::Checkpoint> rewound_to_;
  bool needs_audit_ = false;
  bool rewinds_ = false;
  bool repeats_copies_ = false;
  bool has_rewound_ = false;
  bool may_have_written_ = false;  // pinned memory that is not saved; its hashes decide
  std::vector<wire::Notice> notices_;
};

}  // namespace kprof::agent
