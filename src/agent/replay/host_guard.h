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
  // Whether a thread runs, so that nothing is rewound.
  bool is_beside_threads() const { return busy_.has_value(); }
  // Takes note of what an audit saw of the work's kernels, and says why it must not run again.
  std::optional<Refusal> judge(const Work& work, std::span<const wire::Traffic> kernels);

  // Throws Refusal if a thread has woken.
  void begin_pass();
  // Gives the work what its real run found.
  void rewind(const Work& work);
  void issue(const Operation& operation) const {
    (repeats_copies_ && operation.copy_with_host ? operation.copy_with_host : operation.issue)();
  }
  // Whether it is never rewound, and is now as the real run left it.
  bool is_as_left() { return !rewinds_ && watch_.watched_.compare(end_) == 0; }
  // Returns what the application must be told.
  std::vector<wire::Notice> put_back();

 private:
  bool has_unsaved_memory() const;
  void look_at_threads();
  bool may_only_print(const Work& work);
  bool is_pinned_unchanged();
  void doubt(const std::string& when);
  void judge_host_write(const Work& work);
  Refusal refuse_host_user(const Work& work);
  void own_up(std::string how) {
    notices_.push_back({wire::NoticeKind::host_memory_changed, std::move(how)});
  }
  void keep_unwatched();
  bool puts_pinned_back() const;
  void restore_end();

  HostWatch& watch_;
  ParkedCheck still_parked_;     // null if threads run, or nothing needs it
  std::optional<Refusal> busy_;  // names the thread
  Snapshot unwatched_;           // pinned memory as the real run left it: saved or only hashed
  Snapshot foreign_;             // only hashed
  Snapshot::Checkpoint end_ = 0;
  std::optional<Snapshot::Checkpoint> rewound_to_;
  bool needs_audit_ = false;
  bool printing_may_hide_stale_reads_ = false;
  bool rewinds_ = false;
  bool repeats_copies_ = false;
  bool has_run_ = false;
  bool has_rewound_ = false;
  std::size_t unjudged_works_ = 0;
  // What a change of pinned memory that is not put back would mean; an audit alone could not tell.
  std::optional<wire::Notice> if_pinned_changed_;
  std::vector<wire::Notice> notices_;
};

}  // namespace kprof::agent
