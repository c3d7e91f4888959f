#include "agent/replay/host_guard.h"

namespace kprof::agent {
namespace {

using wire::NoticeKind;
using wire::SkipReason;

// A printing kernel writes the driver's own host memory, and a suspected one ran just now, so the same write
// again does no harm. For these, the traffic alone does not show that the program was changed.
bool may_write_harmlessly(const Work& work) { return work.prints || work.host_use == HostUse::suspected; }

}  // namespace

HostGuard::HostGuard(HostWatch& watch, const Window& window)
    : watch_(watch),
      unwatched_(watch.tools_.memory, watch.tools_.store, watch.tools_.sizes.block),
      foreign_(watch.tools_.memory, watch.tools_.store, watch.tools_.sizes.block) {
  const OutsideMemory& outside = watch.outside_;
  if (watch.alone_) {
    (still_parked_ = watch.alone_)();
  } else if (!outside.pinned.empty() || !outside.managed.empty()) {
    try {
      still_parked_ = watch.tools_.gpu.require_parked_threads();
    } catch (const Refusal& why) {
      busy_ = why;
    }
  }
  if (busy_ || (!watch.alone_ && !watch.lost_.empty())) watch.stop_watching_pinned();
  watch.checkpoint();
  end_ = *watch.state_;
  rewinds_ = watch.watched_.has_history() ||
             any_work(window, [](const Work& work) { return work.host_use == HostUse::known; });
  if (busy_ && rewinds_) throw Refusal(*busy_);
  if (watch.are_watched_for_good(watch.lost_)) {
    // Unless its window was short of room, a block went unsaved because a thread wrote it just then.
    throw watch.alone_ ? Refusal{SkipReason::wrote_outside_snapshot, "", total_size(watch.lost_)}
                       : Refusal{SkipReason::host_thread_active};
  }
  repeats_copies_ = !busy_ && watch.watches_pinned_ && !outside.has_more &&
                    any_work(window, [](const Work& work) { return work.copies_with_host(); });
  rewinds_ = rewinds_ || repeats_copies_;
  const bool has_unwatched = !watch.watches_pinned_ && !outside.pinned.empty();
  needs_audit_ = (has_unwatched || has_unsaved_memory()) && watch.tools_.counters.can_audit();
  if (has_unwatched) keep_unwatched(window);
  foreign_.track(outside.foreign);
  foreign_.checkpoint();
}

bool HostGuard::has_unsaved_memory() const {
  return watch_.outside_.has_more || watch_.tools_.gpu.host_access().reaches_pageable;
}

void HostGuard::keep_unwatched(const Window& window) {
  const std::vector<Range>& pinned = watch_.outside_.pinned;
  unwatched_.track(pinned);
  const bool saves = !busy_ && unwatched_.uncovered_bytes(pinned) <= watch_.tools_.store.room();
  if (saves) unwatched_.cover(pinned);
  if (saves || any_work(window, may_write_harmlessly)) unwatched_.checkpoint();
}

std::optional<Refusal> HostGuard::judge(const Work& work, const wire::Traffic& traffic) {
  if (traffic.writes_peer)
    notices_.push_back({NoticeKind::host_memory_changed, "a kernel wrote another GPU's memory"});
  std::optional<Refusal> why = traffic.uses_host ? judge_host_use(work, traffic.writes_host) : std::nullopt;
  if (traffic.uses_peer) {
    why = {SkipReason::shared_with_others, "another GPU's memory"};
    watch_.users_.ban(work.kernel, *why);
  }
  if (!why && work.host_use == HostUse::suspected) watch_.users_.acquit(work.kernel, watch_.suspected_);
  return why;
}

std::optional<Refusal> HostGuard::judge_host_use(const Work& work, bool writes) {
  if (work.host_use == HostUse::known && watch_.watches_pinned_) return std::nullopt;
  const bool is_undone = !busy_ && (watch_.watches_pinned_ || unwatched_.covered_bytes() > 0);
  if (writes && may_write_harmlessly(work) && (work.prints || !has_unsaved_memory())) {
    may_have_written_ = !is_undone;
  } else if (writes && (!is_undone || has_unsaved_memory())) {
    notices_.push_back({NoticeKind::host_memory_changed,
                        busy_ ? "a kernel wrote host memory, which cannot be put back beside " + busy_->detail
                              : "a kernel wrote host memory that kprof may not have saved"});
  }
  if (work.prints && work.host_use != HostUse::suspected) return std::nullopt;
  if (has_unsaved_memory()) {
    const Refusal why = watch_.outside_.has_more ? Refusal{SkipReason::shared_with_others, "host memory"}
                                                 : Refusal{SkipReason::pageable_memory};
    watch_.users_.ban(work.kernel, why);
    return why;
  }
  watch_.users_.confirm(work.kernel);
  return busy_.value_or(found_too_late());
}

void HostGuard::begin_pass() {
  if (rewinds_) still_parked_();
  rewound_to_.reset();
}

void HostGuard::rewind(const Work& work) {
  if (!rewinds_ || !work.host_state || rewound_to_ == work.host_state) return;
  has_rewound_ = true;
  watch_.watched_.restore(*work.host_state);
  rewound_to_ = work.host_state;
}

void HostGuard::restore_end() {
  if (const std::uint64_t bytes = watch_.watched_.restore(end_); bytes > 0)
    notices_.push_back({NoticeKind::memory_changed, "", bytes});
  if (unwatched_.covered_bytes() > 0) unwatched_.restore(0);
}

std::vector<wire::Notice> HostGuard::put_back() {
  try {
    if (still_parked_) still_parked_();
  } catch (const Refusal& why) {
    busy_ = why;
  }
  if (!busy_) {
    restore_end();
  } else if (has_rewound_) {
    restore_end();
    notices_.push_back({NoticeKind::host_memory_changed, "it was rewound when " + busy_->detail + " woke"});
  } else if (watch_.watched_.compare(end_) > 0 ||
             (unwatched_.covered_bytes() > 0 && unwatched_.compare(0) > 0)) {
    notices_.push_back({NoticeKind::host_memory_changed,
                        "host memory changed during it, by a kernel or by " + busy_->detail});
  }
  if (may_have_written_ && unwatched_.compare(0) > 0) {
    notices_.push_back(
        {NoticeKind::host_memory_changed, "pinned memory changed during it, and a kernel wrote host memory"});
  }
  if (foreign_.compare(0) > 0) notices_.push_back({NoticeKind::shared_memory_changed});
  return std::move(notices_);
}

}  // namespace kprof::agent
