// How a recorder takes in launches while their stream is held up, and later makes a window of them.

#include "agent/replay/recorder.h"

namespace kprof::agent {

using wire::SkipReason;

bool Recorder::try_begin_backlog(const Work& work) {
  // The copy, and the states before and after it is put in place and once the launches have run.
  constexpr std::uint64_t kStates = 4;
  if (backlog_ || may_still_copy_ || !Backlog::can_hold(work)) return false;
  view_.refresh();
  const std::vector<Range>& device = view_.device_ranges();
  try {
    if (!view_.outside().managed.empty() || store_.device_room() < kStates * total_size(device)) return false;
    backlog_.emplace(gpu_memory_, store_, device, options_.replay.sizes.block, work);
  } catch (...) {
    current_refusal();  // the launch keeps the reason that it has
    return false;
  }
  may_still_copy_ = true;
  return true;
}

bool Recorder::can_extend(const Backlog& backlog, const Work& work, std::size_t launches) {
  view_.refresh();
  return backlog.is_growing && !gpu_.has_finished(backlog.works.front().ticket) && Backlog::can_hold(work) &&
         work.stream == backlog.works.back().stream &&
         launches_of(backlog.works).size() + launches <= options_.replay.launches_per_pass &&
         view_.device_ranges() == backlog.memory();
}

// Work in another stream could change what the launches read, or be what they wait for.
void Recorder::end_backlog_before(StreamKey stream) {
  if (!backlog_) return;
  backlog_->is_growing = false;
  const StreamKey own_stream = backlog_->works.back().stream;
  const Ticket last = backlog_->works.back().ticket;
  try {
    if (stream == own_stream ? gpu_.has_finished(last) : gpu_.wait_for(last, Patience::glance)) {
      try_close(Patience::glance);
    } else if (stream != own_stream) {
      drop_backlog({SkipReason::gpu_busy});
    }
  } catch (...) {
    drop_backlog(current_refusal());
  }
}

void Recorder::withdraw_from(Backlog& backlog, const Refusal& why) {
  std::vector<wire::LaunchId> launches = launches_of(std::span(backlog.works).last(1));
  backlog.works.pop_back();
  backlog.is_growing = false;
  if (backlog.works.empty()) backlog_.reset();
  report_skipped(report_, std::move(launches), why);
}

void Recorder::drop_backlog(const Refusal& why) {
  if (!backlog_) return;
  std::vector<wire::LaunchId> launches = launches_of(backlog_->works);
  backlog_.reset();
  report_skipped(report_, std::move(launches), why);
}

void Recorder::try_open_window_for(Backlog& backlog, Patience patience) {
  try {
    known_idle_ = false;
    if (!wait_idle(patience)) return;
    window_.push_back({.start = checkpoint_of(backlog), .works = std::move(backlog.works)});
  } catch (...) {
    reset();
    drop_backlog(current_refusal());
    return;
  }
  backlog_.reset();
  launches_ = launches_of(window_).size();
}

// What follows other work would lack its results, and goes with it.
void Recorder::keep_what_stays_on_gpu(std::vector<Work>& works) {
  auto work = works.begin();
  Refusal why{SkipReason::gpu_busy};
  try {
    while (work != works.end() && !host_.judge(*work, reach_of(*work), view_) &&
           work->host_use == HostUse::unseen)
      ++work;
  } catch (const Refusal& refusal) {
    why = refusal;
  }
  std::vector<wire::LaunchId> launches = launches_of(std::span(work, works.end()));
  works.erase(work, works.end());
  report_skipped(report_, std::move(launches), why);
}

// Leaves memory as it is. What pinned memory held is unknown, so only an audit can vouch for the launches.
Snapshot::Checkpoint Recorder::checkpoint_of(Backlog& backlog) {
  gpu_.prepare_replay();
  view_.refresh();
  view_.forget_contents();
  const std::vector<Range>& device = view_.device_ranges();
  host_.reset();
  host_.watch({}, view_, nullptr);
  if (!host_.outlasted(backlog.works.front()) || !std::ranges::includes(device, backlog.memory()))
    throw Refusal{SkipReason::gpu_busy};
  snapshot_.track(device);
  const std::uint64_t needed = snapshot_.uncovered_bytes(device) + total_size(device);
  if (!has_room(needed)) throw OutOfRoom{room_for_checkpoints() + (2 * needed)};
  saved_ = Saved::all;
  const Snapshot::Checkpoint present = snapshot_.checkpoint().checkpoint;
  snapshot_.cover(device);
  try {
    backlog.put_in_place();
    keep_what_stays_on_gpu(backlog.works);
    const Snapshot::Checkpoint start = snapshot_.checkpoint().checkpoint;
    replayer_.put_device_back(present);
    return start;
  } catch (...) {
    replayer_.put_device_back(present);
    throw;
  }
}

}  // namespace kprof::agent
