#include "agent/replay/host_watch.h"

#include <utility>

namespace kprof::agent {
namespace {

std::vector<Range> united(std::vector<Range> ranges, std::span<const Range> more) {
  ranges.insert(ranges.end(), more.begin(), more.end());
  std::ranges::sort(ranges);
  ranges.erase(std::unique(ranges.begin(), ranges.end()), ranges.end());
  return ranges;
}

Refusal shares_with_host_node() {
  return {wire::SkipReason::graph_not_replayable, "its kernels may share memory with its host node"};
}

}  // namespace

Refusal found_too_late() {
  return {wire::SkipReason::not_replayable,
          "it was found to use pinned memory whose earlier content was gone; kprof allows for that at its "
          "later launches"};
}

HostWatch::HostWatch(const HostTools& tools)
    : tools_(tools),
      watched_(tools.memory, tools.store, tools.sizes.block),
      suspects_(tools.memory, tools.store, tools.sizes.block) {}

// Three states of it may take half of all room.
bool HostWatch::fits(const std::vector<Range>& ranges) const {
  return ranges.empty() || 6 * total_size(ranges) <= tools_.store.room() + tools_.store.taken();
}

bool HostWatch::wants_pinned(const OutsideMemory& outside) const {
  const bool is_cheap = total_size(outside.pinned) <= tools_.sizes.watched_pinned && fits(outside.pinned);
  return is_cheap || !tools_.counters.can_audit();
}

ParkedCheck HostWatch::judge(Work& work, const Reach& reach, const MemoryView& view) {
  const OutsideMemory& outside = view.outside();
  work.host_use = users_.use_of(work, reach);
  const bool must_be_alone =
      work.host_use == HostUse::known ||
      // Saving everything rewinds even the shared memory that the launch does not reach.
      (work.uses_hidden_state && view.has_shared_memory()) ||
      // Only within a launch's own call does the host expect a kernel to run.
      (!outside.managed.empty() && tools_.gpu.host_access().locks_managed) ||
      // What the host writes between two launches could not be saved.
      !fits(wants_pinned(outside) ? united(outside.managed, outside.pinned) : outside.managed);
  if (work.calls_host && (must_be_alone || work.is_under_suspicion())) throw shares_with_host_node();
  if (!must_be_alone && work.host_use != HostUse::suspected) return nullptr;
  try {
    ParkedCheck still_parked = tools_.gpu.require_parked_threads();
    if (work.is_under_suspicion()) work.host_use = HostUse::known;
    return still_parked;
  } catch (const Refusal&) {
    if (must_be_alone || !tools_.counters.can_audit()) throw;
    return nullptr;
  }
}

void HostWatch::watch(const Reach& reach, const MemoryView& view, ParkedCheck alone) {
  outside_ = view.outside();
  alone_ = std::move(alone);
  watches_pinned_ = alone_ || (watches_pinned_ && wants_pinned(outside_));
  track();
  if (alone_) {
    to_watch_ = united(std::move(to_watch_), reach.host_shared);
    watched_.track(to_watch_);
    if (!fits(to_watch_)) watched_.uncover_all();
    to_cover_ = fits(to_watch_) ? to_watch_ : reach.host_shared;
  }
  suspected_ = united(reach.host_shared, {});
}

void HostWatch::track() {
  to_cover_ = to_watch_ = watches_pinned_ ? united(outside_.managed, outside_.pinned) : outside_.managed;
  watched_.track(to_watch_);
}

void HostWatch::stop_watching_pinned() {
  if (!watches_pinned_ || outside_.pinned.empty() || !tools_.counters.can_audit()) return;
  watches_pinned_ = false;
  track();
}

bool HostWatch::watches_any(std::span<const Range> blocks) const {
  return std::ranges::any_of(blocks, [&](Range block) {
    const auto after = std::ranges::upper_bound(to_watch_, block.begin, {}, &Range::begin);
    return after != to_watch_.begin() && std::prev(after)->contains(block.begin);
  });
}

// Returns the blocks that have changed.
std::vector<Range> HostWatch::checkpoint() {
  const bool has_new_blocks = bytes_to_cover() > 0;
  Snapshot::Changes changes = watched_.checkpoint();
  watched_.cover(to_cover_);
  if (!state_ || has_new_blocks || !changes.changed.empty()) state_ = changes.checkpoint;
  lost_.insert(lost_.end(), changes.lost.begin(), changes.lost.end());
  return std::move(changes.changed);
}

void HostWatch::before(Work& work) {
  no_thread_ran_ = tools_.gpu.time_threads();
  if (work.is_under_suspicion()) {
    suspects_.clear();
    suspects_.track(suspected_);
    suspects_.checkpoint();
  }
  checkpoint();
  work.host_state = state_;
}

bool HostWatch::after(Work& work) {
  const bool suspected = work.host_use == HostUse::suspected;
  const bool suspects_changed = work.is_under_suspicion() && suspects_.compare(0) > 0;
  const std::vector<Range> changed = checkpoint();
  if (changed.empty() && !suspects_changed) return suspected;
  if (suspects_changed && work.flags_differences) {
    stop_watching_pinned();
    throw Refusal{wire::SkipReason::xla_autotuner, "it reported a difference"};
  }
  try {
    if (work.calls_host) throw shares_with_host_node();
    no_thread_ran_();
    tools_.gpu.require_parked_threads();
  } catch (const Refusal&) {
    // Another thread may have made the change.
    stop_watching_pinned();
    if (suspects_changed || watches_any(changed)) throw;
    return suspected;
  }
  if (suspects_changed && !watches_pinned_) {
    users_.confirm(work.kernel);
    throw found_too_late();
  }
  // Its downloads may explain the change.
  if (work.copies_with_host()) return suspected;
  users_.confirm(work.kernel);
  work.host_use = HostUse::known;
  return true;
}

// Rewinding what such work may be waiting for would make its replay wait for ever.
bool HostWatch::outlasted(const Work& work) {
  if (work.is_under_suspicion()) return false;
  stop_watching_pinned();
  return to_watch_.empty();
}

void HostWatch::reset() {
  watched_.forget_history();
  to_watch_.clear();
  alone_ = nullptr;
  watches_pinned_ = true;
  state_.reset();
  lost_.clear();
}

void HostWatch::clear() {
  reset();
  watched_.clear();
}

}  // namespace kprof::agent
