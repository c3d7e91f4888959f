#pragma once

#include "agent/replay/gpu.h"
#include "agent/replay/host_users.h"

namespace kprof::agent {

// What one context has for keeping track of memory outside it.
struct HostTools {
  Gpu& gpu;
  GpuMemory& memory;
  Counters& counters;
  BlockStore& store;
  SnapshotSizes sizes;
};

// For work that turns out to use pinned memory that was not watched.
Refusal found_too_late();

// Follows pinned and managed memory through a window's real run. The host changes that memory without a CUDA
// call, and any kernel may use it, so the *watched* part is looked at before and after every launch, while
// the GPU is idle. That is all of it, unless there is much pinned memory and an audit can vouch for that.
class HostWatch {
 public:
  explicit HostWatch(const HostTools& tools);

  void learn_from(const HostWatch& earlier) { users_ = earlier.users_; }

  // Fills in the work's HostUse. Returns a check if it needs a window of its own. Throws Refusal.
  ParkedCheck judge(Work& work, const Reach& reach, const MemoryView& view);
  // Chooses what to watch from the coming launch on. `alone` is what judge() gave.
  void watch(const Reach& reach, const MemoryView& view, ParkedCheck alone);
  // The room that before() will take, and that later checkpoints may.
  std::uint64_t bytes_to_cover() const { return watched_.uncovered_bytes(to_cover_); }
  std::uint64_t bytes_promised() const { return watched_.covered_bytes() * (alone_ ? 1 : 2); }

  // Whether the next three are needed, and with them an idle GPU.
  bool follows(const Work& work) const { return !to_watch_.empty() || work.is_under_suspicion(); }
  void before(Work& work);
  // Not for a window that is alone. Returns whether the window must close at once. Throws Refusal if the work
  // cannot stay.
  bool after(Work& work);
  // In place of after(), for work that has not ended. Returns whether it can stay.
  bool outlasted(const Work& work);

  // For the rest of the window, leaves it to an audit, if there can be one.
  void stop_watching_pinned();

  bool is_alone() const { return alone_ != nullptr; }
  // Ends the window.
  void reset();
  // Also gives all slots back to the store.
  void clear();

 private:
  friend class HostGuard;

  bool fits(const std::vector<Range>& ranges) const;
  bool wants_pinned(const OutsideMemory& outside) const;
  void track();
  bool watches_any(std::span<const Range> blocks) const;
  std::vector<Range> checkpoint();

  HostTools tools_;
  HostUsers users_;
  Snapshot watched_;
  Snapshot suspects_;  // `suspected_`, only hashed

  OutsideMemory outside_;         // as of the latest launch
  std::vector<Range> suspected_;  // what its pointers lead to
  std::vector<Range> to_watch_;
  std::vector<Range> to_cover_;
  ParkedCheck alone_;
  ParkedCheck no_thread_ran_;  // since before()
  bool watches_pinned_ = true;
  std::optional<Snapshot::Checkpoint> state_;  // the earliest checkpoint that equals the latest
  std::vector<Range> lost_;                    // some state of these cannot be brought back
};

}  // namespace kprof::agent
