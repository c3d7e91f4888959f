#pragma once

#include <unordered_map>

#include "agent/memory/coverage.h"
#include "agent/replay/backlog.h"
#include "agent/replay/replay.h"

namespace kprof::agent {

struct RecorderOptions {
  ReplayOptions replay;
  std::uint64_t snapshot_budget = 0;
  std::function<void()> on_closed;  // may be empty
};

enum class Errand : std::uint8_t {
  quick,
  held_by_host,  // which first queues launches behind it, so that pinned memory cannot be watched
};

// Follows one context's real run, gathers its selected launches into windows, and has each window replayed.
//
// Only launches, memsets and device copies are ever repeated. Whatever else changes memory, or lets the host
// see it, ends a segment, and the next one starts from a checkpoint of the real run. Work joins a segment
// from another stream only once the earlier work has finished, which proves that repeating them in order
// cannot hang. Launches that come while their stream is held up wait in a Backlog, for a window of their own.
//
// Every launch it is given gets an outcome through `report`. Not thread-safe.
class Recorder {
 public:
  Recorder(Gpu& gpu, GpuMemory& gpu_memory, Counters& counters, const AddressSpace& space, Owner context,
           const RecorderOptions& options, const RecordSink& report);

  // Takes over what kernels were found to do to memory.
  void learn_from(const Recorder& earlier) {
    host_.learn_from(earlier.host_);
    surprises_ = earlier.surprises_;
  }

  // Call before the application's call runs. Returns whether the work was recorded; if so, call after() or
  // withdraw() next.
  bool before(Work work);
  void after(Ticket ticket);
  // The recorded call failed, or other calls could not wait for it.
  void withdraw(const Refusal& why);

  // Call before any other work that may write memory or release a waiting kernel.
  void before_unrecorded(StreamKey stream, Written written = std::nullopt);
  // In place of that, for work that ends by itself and uses only pinned memory. The host could do as much
  // without a call, so the segment goes on.
  void before_errand(StreamKey stream, Errand errand);
  // Call before the host reads device memory: it may shape later launches from what it sees.
  void before_download();

  // Replays the window if the GPU becomes idle in time; otherwise leaves it open.
  void try_close(Patience patience);
  // Leaves no window open: what cannot be replayed now is reported with the reason.
  void close(Patience patience = Patience::limit);
  // Closes, and returns the snapshot's memory to the application. False if the GPU stayed busy, because
  // freeing would wait for it.
  bool release_memory();

  bool is_open() const { return has_window() || backlog_; }
  std::size_t launches() const { return launches_; }
  std::size_t most_launches() const { return options_.replay.launches_per_pass; }
  bool is_full() const { return launches() >= most_launches(); }
  bool is_growing() const { return segment_ == LastSegment::growing; }
  const BlockStore& store() const { return store_; }
  // Whether a replay is safest while the application's threads sleep.
  bool shares_memory_with_host() const {
    return !view_.outside().pinned.empty() || !view_.outside().managed.empty();
  }
  // Device memory that closing the window may still take.
  std::uint64_t bytes_promised() const { return has_window() ? room_for_checkpoints() : 0; }

 private:
  // What the snapshot holds of the context's device memory.
  enum class Saved : std::uint8_t { all, reach, part_of_reach };
  enum class LastSegment : std::uint8_t {
    growing,  // memory has seen only its work since its checkpoint
    ended,
    checked,  // known to have written only saved blocks
  };

  bool has_window() const { return !window_.empty(); }
  void end_segment() { segment_ = std::max(segment_, LastSegment::ended); }
  bool is_sealed() const { return saved_ == Saved::all || segment_ == LastSegment::checked; }
  // Counts the last segment as checked from now on. Returns whether it needed a check.
  bool take_unchecked();
  // The window must close before the call returns, and with it the host's chance to write its memory.
  bool is_alone() const { return host_.is_alone() || hidden_.to_start; }
  std::uint64_t room_for_checkpoints() const { return snapshot_.covered_bytes() + host_.bytes_promised(); }
  // Whether `more` bytes can be covered and still leave room for a checkpoint at which every block changed.
  bool has_room(std::uint64_t more) const { return store_.room() >= room_for_checkpoints() + (2 * more); }
  bool has_long_history() const {
    return store_.taken() > (2 * room_for_checkpoints()) + options_.replay.sizes.history;
  }
  bool admit(Work& work, std::size_t launches);
  bool try_extend(Work& work, std::size_t launches);
  bool try_add_memory(std::span<const Range> ranges);
  void begin_segment(bool has_same_blocks);
  bool try_watch_host(Work& work, const Reach& reach);
  void open(Work& work);
  bool can_audit_by_itself(const Work& work) const;
  bool host_needs_close(Work& work);
  bool try_acquit(Work& work);
  void release_snapshots();
  Reach reach_of(const Work& work);
  Coverage coverage_for(const Reach& reach, std::uint64_t room) const;
  Snapshot::Checkpoint take_checked_state();
  void drop_writers_of(std::span<const Range> lost);
  void seal();
  void finish_segment();
  bool try_cover(Range written, Patience patience);
  bool wait_idle(Patience patience);
  void require_idle(const Work& work);
  Patience patience_for(const Work& work) const;
  void drop_unfinished();
  void drop_last_works(std::size_t count, const Refusal& why);
  void drop_unchecked(const Refusal& why);
  void drop_window(const Refusal& why);
  void try_close_window(Patience patience);
  void reset();

  bool try_begin_backlog(const Work& work);
  bool can_extend(const Backlog& backlog, const Work& work, std::size_t launches);
  void end_backlog_before(StreamKey stream);
  void withdraw_from(Backlog& backlog, const Refusal& why);
  void drop_backlog(const Refusal& why);
  void try_open_window_for(Backlog& backlog, Patience patience);
  void keep_what_stays_on_gpu(std::vector<Work>& works);
  Snapshot::Checkpoint checkpoint_of(Backlog& backlog);

  Gpu& gpu_;
  GpuMemory& gpu_memory_;
  Counters& counters_;
  RecorderOptions options_;
  RecordSink report_;
  MemoryView view_;
  BlockStore store_;
  Snapshot snapshot_;
  HostWatch host_;
  Replayer replayer_;

  Window window_;
  std::size_t launches_ = 0;
  Saved saved_ = Saved::reach;
  LastSegment segment_ = LastSegment::checked;
  std::size_t unchecked_before_ = 0;     // segments before the last whose check waits for the last one's
  bool saw_only_recorded_ = false;       // memory has, since the last segment began
  bool known_idle_ = false;              // valid within one call only
  bool may_wait_for_host_ = false;       // a host function or an errand has come since the GPU was last idle
  std::optional<StreamKey> running_on_;  // where recorded work may still be running

  HiddenState hidden_;

  std::optional<Backlog> backlog_;  // later than all of the window, which then takes no more work
  bool may_still_copy_ = false;     // a backlog's stream, even if that has been dropped

  std::vector<Range> surprises_;                     // written by launches whose pointers did not lead there
  std::unordered_map<std::uint32_t, int> timeouts_;  // by kernel
};

}  // namespace kprof::agent
