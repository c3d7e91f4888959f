#include "agent/replay/host_guard.h"

namespace kprof::agent {

using wire::NoticeKind;
using wire::SkipReason;

HostGuard::HostGuard(HostWatch& watch, const Window& window)
    : watch_(watch),
      unwatched_(watch.tools_.memory, watch.tools_.store, watch.tools_.sizes.block),
      foreign_(watch.tools_.memory, watch.tools_.store, watch.tools_.sizes.block) {
  const OutsideMemory& outside = watch.outside_;
  look_at_threads();
  const bool stops_watching = busy_ || (!watch.alone_ && !watch.lost_.empty());
  printing_may_hide_stale_reads_ = (stops_watching || !watch.watches_pinned_) &&
                                   any_work(window, [](const Work& work) { return work.prints; }) &&
                                   !outside.pinned.empty() && watch.wants_pinned(outside) &&
                                   !is_pinned_unchanged();
  if (stops_watching) watch.stop_watching_pinned();
  watch.checkpoint();
  end_ = *watch.state_;
  rewinds_ = watch.watched_.has_history() ||
             any_work(window, [](const Work& work) { return work.host_use == HostUse::known; });
  if (busy_ && rewinds_) throw Refusal(*busy_);
  if (watch.watches_any(watch.lost_)) {
    // Unless its window was short of room, a block went unsaved because a thread wrote it just then.
    throw watch.alone_ ? Refusal{SkipReason::wrote_outside_snapshot, "", total_size(watch.lost_)}
                       : Refusal{SkipReason::host_thread_active};
  }
  repeats_copies_ = !busy_ && watch.watches_pinned_ && !outside.has_more &&
                    any_work(window, [](const Work& work) { return work.copies_with_host(); });
  rewinds_ = rewinds_ || repeats_copies_;

  const bool has_unwatched = !watch.watches_pinned_ && !outside.pinned.empty();
  needs_audit_ =
      (has_unwatched || outside.has_more || has_unsaved_memory()) && watch.tools_.counters.can_audit();
  for (const Segment& segment : window) unjudged_works_ += needs_audit_ ? segment.works.size() : 0;
  if (has_unwatched) keep_unwatched();
  foreign_.track(outside.foreign);
  foreign_.checkpoint();
}

void HostGuard::look_at_threads() {
  if (watch_.alone_) return (still_parked_ = watch_.alone_)();
  if (watch_.outside_.pinned.empty() && watch_.outside_.managed.empty()) return;
  try {
    still_parked_ = watch_.tools_.gpu.require_parked_threads();
  } catch (const Refusal& why) {
    busy_ = why;
  }
}

// Since the window's first launch.
bool HostGuard::is_pinned_unchanged() {
  return watch_.watches_pinned_ && watch_.state_ && !watch_.watched_.has_history() &&
         watch_.watched_.compare(*watch_.state_) == 0;
}

bool HostGuard::has_unsaved_memory() const {
  return watch_.outside_.has_more_on_host || watch_.tools_.gpu.host_access().reaches_pageable;
}

bool HostGuard::puts_pinned_back() const {
  return !busy_ && (watch_.watches_pinned_ || unwatched_.covered_bytes() > 0);
}

void HostGuard::keep_unwatched() {
  const std::vector<Range>& pinned = watch_.outside_.pinned;
  unwatched_.track(pinned);
  if (!busy_ && unwatched_.uncovered_bytes(pinned) <= watch_.tools_.store.room()) unwatched_.cover(pinned);
  unwatched_.checkpoint();
}

std::optional<Refusal> HostGuard::judge(const Work& work, std::span<const wire::Traffic> kernels) {
  --unjudged_works_;
  std::optional<Refusal> why;
  for (const wire::Traffic& traffic : kernels) {
    if (traffic.writes_peer) own_up("a kernel wrote another GPU's memory");
    if (traffic.uses_peer) {
      why = watch_.users_.ban(work.kernel, {SkipReason::shared_with_others, "another GPU's memory"});
    }
    if (!traffic.uses_host || (work.host_use == HostUse::known && watch_.watches_pinned_)) continue;
    if (traffic.was_preempted) {
      doubt("while another process blurred the counters");
      continue;
    }
    if (traffic.writes_host) judge_host_write(work);
    if (!why && !may_only_print(work)) why = refuse_host_user(work);
    if (!why && printing_may_hide_stale_reads_) why = busy_.value_or(Refusal{SkipReason::host_thread_active});
  }
  if (!why && work.host_use == HostUse::suspected) watch_.users_.acquit(work.kernel, watch_.suspected_);
  return why;
}

// What a kernel prints travels through host memory.
bool HostGuard::may_only_print(const Work& work) {
  return work.prints && work.host_use != HostUse::suspected && (busy_ || unwatched_.compare(0) == 0);
}

void HostGuard::doubt(const std::string& when) {
  if (!if_pinned_changed_) if_pinned_changed_ = {NoticeKind::memory_in_doubt, "pinned memory, " + when};
}

void HostGuard::judge_host_write(const Work& work) {
  if (work.prints && (busy_ || may_only_print(work))) {
    doubt("while a kernel printed");
  } else if (busy_) {
    own_up("a kernel wrote host memory, which cannot be put back beside " + busy_->detail);
  } else if (!puts_pinned_back() || has_unsaved_memory()) {
    own_up("a kernel wrote host memory that kprof may not have saved");
  } else {
    // In case a thread wakes, and it is not put back after all.
    if_pinned_changed_ = {NoticeKind::host_memory_changed, "a kernel wrote host memory, and a thread woke"};
  }
}

Refusal HostGuard::refuse_host_user(const Work& work) {
  if (watch_.outside_.has_more_on_host)
    return watch_.users_.ban(work.kernel, {SkipReason::shared_with_others, "host memory"});
  if (has_unsaved_memory()) return watch_.users_.ban(work.kernel, {SkipReason::pageable_memory});
  watch_.users_.confirm(work.kernel);
  return busy_.value_or(found_too_late());
}

void HostGuard::begin_pass() {
  if (rewinds_) still_parked_();
  rewound_to_.reset();
  has_run_ = true;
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
  if (!busy_ || has_rewound_) restore_end();
  if (busy_ && has_rewound_) {
    own_up("it was rewound when " + busy_->detail + " woke");
  } else if (busy_ && watch_.watched_.compare(end_) > 0) {
    own_up("host memory changed during it, by a kernel or by " + busy_->detail);
  }
  if (has_run_ && unjudged_works_ > 0) doubt("while kernels ran that could not be audited");
  if (if_pinned_changed_ && unwatched_.compare(0) > 0) notices_.push_back(*if_pinned_changed_);
  if (foreign_.compare(0) > 0)
    notices_.push_back({NoticeKind::memory_in_doubt, "memory shared with another process or API"});
  return std::move(notices_);
}

}  // namespace kprof::agent
