#include "agent/replay/recorder.h"

#include <utility>

#include "common/base/scope_exit.h"

namespace kprof::agent {
namespace {

using wire::SkipReason;

// A kernel that outlasted the wait limit this often is no longer waited for.
constexpr int kTimeoutsForgiven = 2;
// Bounds the work kept for one window, since memsets and copies do not count as launches.
constexpr std::size_t kMostWorksInSegment = 16384;

}  // namespace

Recorder::Recorder(Gpu& gpu, GpuMemory& gpu_memory, Counters& counters, const AddressSpace& space,
                   Owner context, const RecorderOptions& options, const RecordSink& report)
    : gpu_(gpu),
      gpu_memory_(gpu_memory),
      counters_(counters),
      options_(options),
      report_(report),
      view_(space, context, gpu_memory),
      store_(gpu_memory, options.snapshot_budget, options.replay.sizes.slab),
      snapshot_(gpu_memory, store_, options.replay.sizes.block, true),
      host_({gpu, gpu_memory, counters, store_, options.replay.sizes}),
      replayer_(gpu, snapshot_, counters, options.replay, report) {}

bool Recorder::before(Work work) {
  known_idle_ = false;
  const std::vector<wire::LaunchId> launches = launches_of({&work, 1});
  if (backlog_ && can_extend(*backlog_, work, launches.size())) {
    backlog_->works.push_back(std::move(work));
    return true;
  }
  bool admitted = false;
  std::optional<Refusal> why;
  try {
    admitted = admit(work, launches.size());
  } catch (...) {
    why = current_refusal();
    if (why->reason == SkipReason::gpu_fault) drop_window(*why);
  }
  if (!admitted) {
    before_unrecorded(work.stream);
    if (why && why->reason == SkipReason::gpu_busy && !launches.empty() && try_begin_backlog(work)) {
      backlog_->works.push_back(std::move(work));
      return true;
    }
    if (why) report_skipped(report_, launches, *why);
    return false;
  }
  launches_ += launches.size();
  segment_ = work.isolated ? LastSegment::ended : LastSegment::growing;
  running_on_ = work.stream;
  window_.back().works.push_back(std::move(work));
  return true;
}

bool Recorder::admit(Work& work, std::size_t launches) {
  // Work with nothing to measure is worth recording only to spare the next launch a checkpoint.
  if (launches == 0) return is_growing() && try_extend(work, 0);
  if (backlog_ || (has_window() && !try_extend(work, launches))) {
    require_idle(work);
    close();
  }
  if (!has_window()) open(work);
  if (work.keep_inputs) work.keep_inputs();
  if (can_audit_by_itself(work)) work.device_state = snapshot_.checkpoint().checkpoint;
  return true;
}

bool Recorder::can_audit_by_itself(const Work& work) const {
  const bool is_one_launch = work.operations.size() == 1 && !work.isolated && !work.is_borrowed;
  return work.host_use == HostUse::suspected && is_one_launch && saved_ == Saved::all && !is_alone() &&
         has_room(snapshot_.covered_bytes());
}

bool Recorder::try_extend(Work& work, std::size_t launches) {
  if (launches_ + launches > options_.replay.launches_per_pass || work.uses_hidden_state ||
      std::ranges::any_of(work.operations, &Operation::is_whole)) {
    return false;
  }
  const MemoryView::Changes changes = view_.refresh();
  if (changes.has_others || work.isolated || window_.back().works.size() >= kMostWorksInSegment)
    end_segment();
  if (!is_growing() && launches == 0) return false;
  if (!is_growing() || running_on_ != work.stream || !changes.added.empty()) require_idle(work);
  if (is_growing() && !try_add_memory(changes.added)) return false;
  if (!is_growing()) view_.forget_contents();

  const Reach reach = reach_of(work);
  if (launches > 0 && host_.judge(work, reach, view_)) return false;
  const bool has_other_blocks = !is_growing() && snapshot_.track(view_.device_ranges());
  const Coverage coverage = saved_ == Saved::all && is_growing()
                                ? Coverage()
                                : coverage_for(reach, (store_.room() + store_.taken()) / 2);
  const std::uint64_t more = snapshot_.uncovered_bytes(coverage.ranges);
  // Nobody knows what those blocks held between the unchecked segments.
  if (more > 0 && unchecked_before_ > 0) return false;
  if (more > 0) require_idle(work);

  if (!is_growing()) {
    begin_segment(more == 0 && !has_other_blocks && !coverage.truncated);
    if (!has_room(more) || has_long_history()) return false;
  } else if (more > 0 && !has_room(more)) {
    return false;
  }
  if (more > 0) snapshot_.cover(coverage.ranges);
  if (coverage.truncated) saved_ = Saved::part_of_reach;
  return launches == 0 || try_watch_host(work, reach);
}

// No earlier work can have used a new allocation, so it needs no new segment.
bool Recorder::try_add_memory(std::span<const Range> ranges) {
  if (ranges.empty()) return true;
  snapshot_.track_too(ranges, window_.back().start);
  if (saved_ != Saved::all) return true;
  if (!has_room(snapshot_.uncovered_bytes(ranges))) return false;
  snapshot_.cover(ranges);
  return true;
}

// While only recorded work runs, one look at much unsaved memory can check several segments.
void Recorder::begin_segment(bool has_same_blocks) {
  if (has_same_blocks && saw_only_recorded_ && !is_sealed() && saved_ == Saved::reach) {
    const Snapshot::Blocks covered = snapshot_.covered_blocks();
    if (snapshot_.block_count() - covered.size() > options_.replay.sizes.idle_blocks) {
      const Snapshot::Changes changes = snapshot_.checkpoint(covered);
      drop_writers_of(changes.lost);
      window_.push_back({.start = changes.checkpoint, .follows_on = std::exchange(saw_only_recorded_, true)});
      ++unchecked_before_;
      return;
    }
  }
  const Snapshot::Checkpoint start = take_checked_state();
  window_.push_back({.start = start, .follows_on = std::exchange(saw_only_recorded_, true)});
}

bool Recorder::try_watch_host(Work& work, const Reach& reach) {
  host_.watch(reach, view_, nullptr);
  if (!host_.follows(work)) return true;
  if (!has_room(2 * host_.bytes_to_cover()) || has_long_history()) return false;
  require_idle(work);
  host_.before(work);
  return true;
}

void Recorder::open(Work& work) {
  require_idle(work);
  gpu_.prepare_replay();
  view_.refresh();
  view_.forget_contents();
  const std::vector<Range>& device = view_.device_ranges();
  // Twice: once for the state the window starts from, and once for the state the real run leaves.
  saved_ = 2 * total_size(device) <= store_.device_room() + store_.taken() ? Saved::all : Saved::reach;
  const Reach reach = reach_of(work);
  // Saving everything rewinds even the shared memory that the launch does not reach.
  if (work.uses_hidden_state && view_.foreign_memory() != nullptr) {
    throw Refusal{SkipReason::shared_with_others, view_.foreign_memory()};
  }
  host_.reset();
  host_.watch(reach, view_, host_.judge(work, reach, view_));
  const std::uint64_t shared = host_.bytes_to_cover();

  snapshot_.track(device);
  const auto all_fits = [&] { return has_room(snapshot_.uncovered_bytes(device) + shared); };
  if (saved_ != Saved::all || !all_fits()) snapshot_.uncover_all();
  if (saved_ == Saved::all && !all_fits()) saved_ = Saved::reach;

  const std::uint64_t room = (store_.room() - std::min(store_.room(), host_.bytes_promised())) / 2;
  // With all memory covered so far, nothing may have followed the launch's pointers yet.
  Coverage coverage =
      coverage_for(saved_ == Saved::all ? reach : reach_of(work), room - std::min(room, shared));
  const std::uint64_t needed = snapshot_.uncovered_bytes(coverage.ranges) + shared;
  if (!has_room(needed)) throw OutOfRoom{room_for_checkpoints() + (2 * needed)};
  if (has_room(needed + snapshot_.uncovered_bytes(surprises_))) {
    coverage.ranges.insert(coverage.ranges.end(), surprises_.begin(), surprises_.end());
  }

  try {
    const Snapshot::Checkpoint start = snapshot_.checkpoint().checkpoint;
    snapshot_.cover(coverage.ranges);
    if (host_.follows(work)) host_.before(work);
    if (work.uses_hidden_state) {
      counters_.close_kept();  // or their buffers would be rewound too
      hidden_.to_start = gpu_.save_everything();
    }
    window_.push_back({.start = start});
    saw_only_recorded_ = true;
  } catch (...) {
    release_snapshots();
    throw;
  }
  if (coverage.truncated) saved_ = Saved::part_of_reach;
}

// Following pointers costs a read of all they lead to, so it is done only where the answer matters.
Reach Recorder::reach_of(const Work& work) {
  if (saved_ == Saved::all && !view_.has_shared_memory()) return {};
  Reach reach = view_.reach(work.pointers, [&] { require_idle(work); });
  if (reach.foreign != nullptr) throw Refusal{SkipReason::shared_with_others, reach.foreign};
  return reach;
}

Coverage Recorder::coverage_for(const Reach& reach, std::uint64_t room) const {
  return saved_ == Saved::all ? Coverage{view_.device_ranges()}
                              : choose_coverage(reach, room, options_.replay.sizes.span);
}

void Recorder::after(Ticket ticket) {
  if (backlog_) {
    backlog_->works.back().ticket = ticket;
    return;
  }
  Work& work = window_.back().works.back();
  work.ticket = ticket;
  const Patience patience = patience_for(work);
  const bool is_borrowed = work.is_borrowed;
  if (is_alone() || host_needs_close(work) || is_borrowed) {
    close(patience);
  } else if (is_full()) {
    try_close(Patience::glance);
  }
}

// Looks at host memory before the call returns, and with it the host's chance to write there. May drop the
// work.
bool Recorder::host_needs_close(Work& work) {
  if (!work.host_state) return false;
  try {
    known_idle_ = false;
    if (wait_idle(patience_for(work))) return host_.after(work) && !try_acquit(work);
    if (host_.outlasted(work)) {
      ++timeouts_[work.kernel];
    } else {
      drop_unfinished();
    }
  } catch (...) {
    const Refusal why = current_refusal();
    if (why.reason == SkipReason::gpu_fault) {
      drop_window(why);
    } else {
      drop_last_works(1, why);
    }
  }
  return false;
}

// A launch that leaves host memory alone can wait for the end of its window, as others do. Throws Refusal.
bool Recorder::try_acquit(Work& work) {
  if (work.host_use != HostUse::suspected || !work.device_state) return false;
  const Window by_itself{{.start = *work.device_state, .works = {work}}};
  std::optional<HostGuard> guard;
  try {
    guard.emplace(host_, by_itself);
  } catch (const Refusal&) {
    return false;  // the whole window's fault, which closing it reports
  }
  if (!guard->is_beside_threads() || !guard->needs_audit()) return false;
  const Snapshot::Checkpoint real_end = snapshot_.checkpoint().checkpoint;
  const ScopeExit forget([this] { snapshot_.forget_between(window_.back().start); });
  if (!replayer_.acquits(by_itself, real_end, *guard)) return false;
  work.host_use = HostUse::acquitted;
  return true;
}

void Recorder::withdraw(const Refusal& why) {
  if (backlog_) return withdraw_from(*backlog_, why);
  end_segment();
  if (is_alone()) {
    drop_window(why);
  } else {
    drop_last_works(1, why);
  }
}

void Recorder::before_download() {
  end_segment();
  if (backlog_) backlog_->is_growing = false;
}

void Recorder::before_errand(StreamKey stream, Errand errand) {
  if (backlog_ || !is_growing() || running_on_.value_or(stream) != stream)
    return before_unrecorded(stream, Range());
  running_on_ = stream;
  if (errand == Errand::held_by_host) host_.stop_watching_pinned();
}

void Recorder::before_unrecorded(StreamKey stream, Written written) {
  end_backlog_before(stream);
  end_segment();
  saw_only_recorded_ = false;
  if (!has_window()) return;
  known_idle_ = false;
  const bool must_wait = !is_sealed() || running_on_.value_or(stream) != stream;
  if (must_wait) finish_segment();
  if (!has_window()) return;
  // The coming work may change more than there is room left to save.
  if (must_wait && !has_room(0)) return close(Patience::glance);
  // Or unsaved inputs. If the window cannot close first, its next check shows whether it has.
  const Patience patience = must_wait || may_wait_for_host_ ? Patience::glance : Patience::limit;
  if (saved_ == Saved::part_of_reach && !(written && try_cover(*written, patience))) try_close(patience);
  may_wait_for_host_ = may_wait_for_host_ || (written && written->empty());
}

void Recorder::finish_segment() try {
  const std::vector<Work>& works = window_.back().works;
  // Unrecorded work behind the last recorded one may be waiting for what comes next.
  const bool is_done = works.empty() ? wait_idle(Patience::limit)
                       : is_sealed() ? gpu_.wait_for(works.back().ticket, patience_for(works.back()))
                                     : wait_idle(patience_for(works.back()));
  if (!is_done) return drop_unfinished();
  running_on_.reset();
  seal();
} catch (...) {
  drop_window(current_refusal());
}

bool Recorder::try_cover(Range written, Patience patience) try {
  const std::uint64_t more = snapshot_.uncovered_bytes({&written, 1});
  if (more == 0) return true;
  if (!has_room(more) || !wait_idle(patience)) return false;
  snapshot_.cover({&written, 1});
  return true;
} catch (...) {
  current_refusal();  // closing the window meets it again
  return false;
}

bool Recorder::take_unchecked() {
  return std::exchange(segment_, LastSegment::checked) != LastSegment::checked && saved_ != Saved::all;
}

// Checks the last segments while memory shows their writes and nobody else's.
Snapshot::Checkpoint Recorder::take_checked_state() {
  const auto [checkpoint, changed, lost] = snapshot_.checkpoint();
  // Any launch of the window may have read what is lost.
  const bool reads_unsaved = saved_ == Saved::part_of_reach;
  if (reads_unsaved) unchecked_before_ = window_.size() - 1;
  if (take_unchecked() || reads_unsaved) drop_writers_of(lost);
  unchecked_before_ = 0;
  return checkpoint;
}

void Recorder::drop_writers_of(std::span<const Range> lost) {
  if (lost.empty()) return;
  surprises_.insert(surprises_.end(), lost.begin(), lost.end());
  std::ranges::sort(surprises_);
  surprises_.erase(std::unique(surprises_.begin(), surprises_.end()), surprises_.end());
  drop_unchecked({SkipReason::wrote_outside_snapshot, "", total_size(lost)});
}

void Recorder::seal() {
  if (!is_sealed()) take_checked_state();
}

void Recorder::try_close(Patience patience) {
  try_close_window(patience);
  if (has_window() || !backlog_) return;
  try_open_window_for(*backlog_, patience);
  try_close_window(patience);
}

void Recorder::try_close_window(Patience patience) {
  if (!has_window()) return;
  Snapshot::Checkpoint real_end = 0;
  std::optional<HostGuard> guard;
  try {
    known_idle_ = false;
    if (!wait_idle(patience)) return;
    if (launches_ > 0) real_end = take_checked_state();
    if (launches_ > 0) guard.emplace(host_, window_);
    if (launches_ > 0 && hidden_.to_start) hidden_.to_real_end = gpu_.save_everything();
  } catch (...) {
    drop_window(current_refusal());
    return;
  }
  if (guard) replayer_.replay(std::exchange(window_, {}), real_end, std::exchange(hidden_, {}), *guard);
  guard.reset();
  reset();
  if (options_.on_closed) options_.on_closed();
}

void Recorder::close(Patience patience) {
  try_close(patience);
  drop_backlog({SkipReason::gpu_busy});
  if (!has_window()) return;
  drop_unfinished();
  drop_window({SkipReason::gpu_busy});
}

bool Recorder::release_memory() {
  close();
  try {
    if (!gpu_.wait_idle(Patience::limit)) return false;
  } catch (const Refusal&) {
    return false;
  }
  release_snapshots();
  return true;
}

void Recorder::release_snapshots() {
  snapshot_.clear();
  host_.clear();
  store_.release_all();
}

bool Recorder::wait_idle(Patience patience) {
  known_idle_ = known_idle_ || gpu_.wait_idle(patience);
  if (!known_idle_) return false;
  running_on_.reset();
  may_still_copy_ = may_wait_for_host_ = false;
  return true;
}

void Recorder::require_idle(const Work& work) {
  Patience patience = patience_for(work);
  if (running_on_ && !window_.back().works.empty()) {
    patience = std::min(patience, patience_for(window_.back().works.back()));
  }
  if (wait_idle(patience)) return;
  if (!running_on_) ++timeouts_[work.kernel];
  drop_unfinished();
  throw Refusal{SkipReason::gpu_busy};
}

Patience Recorder::patience_for(const Work& work) const {
  const auto timeouts = timeouts_.find(work.kernel);
  return timeouts != timeouts_.end() && timeouts->second >= kTimeoutsForgiven ? Patience::glance
                                                                              : Patience::limit;
}

// Work that is still running may be waiting for what comes next, and would then never end in a replay.
void Recorder::drop_unfinished() {
  if (!has_window()) return;
  end_segment();
  running_on_.reset();
  // Earlier segments had finished at the last one's checkpoint.
  const std::vector<Work>& works = window_.back().works;
  const auto unfinished =
      std::ranges::find_if(works, [&](const Work& work) { return !gpu_.has_finished(work.ticket); });
  if (unfinished != works.end()) ++timeouts_[unfinished->kernel];
  drop_last_works(works.end() - unfinished, {SkipReason::still_running});
  if (take_unchecked()) drop_unchecked({SkipReason::gpu_busy});
}

void Recorder::drop_last_works(std::size_t count, const Refusal& why) {
  std::vector<Work>& works = window_.back().works;
  std::vector<wire::LaunchId> launches = launches_of(std::span(works).last(count));
  works.resize(works.size() - count);
  launches_ -= launches.size();
  end_segment();
  saw_only_recorded_ = false;
  report_skipped(report_, std::move(launches), why);
}

void Recorder::drop_unchecked(const Refusal& why) {
  for (; unchecked_before_ > 0; --unchecked_before_) {
    drop_last_works(window_.back().works.size(), why);
    window_.pop_back();
  }
  drop_last_works(window_.back().works.size(), why);
}

void Recorder::drop_window(const Refusal& why) {
  std::vector<wire::LaunchId> launches = launches_of(window_);
  reset();
  report_skipped(report_, std::move(launches), why);
}

void Recorder::reset() {
  window_.clear();
  launches_ = 0;
  segment_ = LastSegment::checked;
  unchecked_before_ = 0;
  running_on_.reset();
  host_.reset();
  hidden_ = {};
  snapshot_.forget_history();
}

}  // namespace kprof::agent
