#pragma once

#include "agent/replay/host_guard.h"
#include "agent/replay/instruments.h"

namespace kprof::agent {

struct ReplayOptions {
  std::size_t launches_per_pass = 1;
  bool flush_caches = true;
  Instruments* instruments = nullptr;  // if set, they follow the counters
  SnapshotSizes sizes;
};

// Set for a window of one launch that uses hidden state.
struct HiddenState {
  Rewind to_start;
  Rewind to_real_end;
};

// Measures the launches of finished windows.
class Replayer {
 public:
  Replayer(Gpu& gpu, Snapshot& memory, Counters& counters, ReplayOptions options, RecordSink report);

  // Reports an outcome for every launch. On every way out, memory is as it was at `real_end`.
  void replay(Window window, Snapshot::Checkpoint real_end, HiddenState hidden, HostGuard& host);
  // Audits a window of one launch, and leaves memory in the same way. Returns whether the launch surely left
  // host memory alone. Throws if it must not run again.
  bool acquits(const Window& window, Snapshot::Checkpoint real_end, HostGuard& host);
  // Restores device memory, and reports what it could not.
  void put_device_back(Snapshot::Checkpoint state);

 private:
  // What stays in force until the replay's memory has been put back. The last ends first: CUPTI refuses to
  // resume timing once PC sampling is enabled again.
  struct Guards {
    Guard instruments;
    Guard untimed;
    Guard muted;
  };

  Guards begin(HostGuard& host);
  void prepare(const Window& window, Guards& guards);
  // Saves what the last pass left, if that is all that the later launches need of the earlier ones.
  std::optional<Snapshot::Checkpoint> keep_state();
  void drop_work_that_stalls(Window& window);
  std::vector<wire::Traffic> audit(const Window& window);
  void drop_work_that_fails_audit(Window& window);
  // Returns those of the first launches that it has measured: as many as one image holds.
  std::span<const wire::LaunchId> measure(const Window& window, std::span<const wire::LaunchId> launches);
  wire::Counters measure(const Window& window, std::span<const wire::LaunchId> launches, const Ranges& ranges,
                         std::uint32_t config);
  // Those of as many of the launches as one pass can tell apart.
  Ranges find_ranges(const Window& window, std::size_t launches, const std::function<void(Passes&)>& run_one);
  void inspect(const Window& window, std::span<const wire::LaunchId> launches, wire::Instrument instrument);
  // Returns how many it took.
  template <class RunPass>
  std::uint32_t run_passes(Passes& passes, RunPass run_one);
  void choose_blocks(const Window& window);
  // `is_in_step` says whether the segments since the last one that ran all follow on, and is then set.
  void restore(const Segment& segment, bool& is_in_step);
  void issue(const Operation& operation);
  // Runs the window until `count` of its kernels have been measured.
  void run_kernels(const Window& window, std::size_t first, std::size_t count, Passes& passes);
  void run_pass(const Window& window, std::span<const wire::LaunchId> launches, Passes& passes,
                bool flush_caches);
  void put_back(Snapshot::Checkpoint real_end);
  // Call while handling an exception.
  void own_up_to_failure();

  Gpu& gpu_;
  Snapshot& memory_;
  Counters& counters_;
  ReplayOptions options_;
  RecordSink report_;
  HiddenState hidden_;
  HostGuard* host_ = nullptr;  // during a replay
  Snapshot::Blocks saved_;
  Snapshot::Blocks in_use_;  // of those
  std::uint64_t kernels_ = 0;
  std::uint64_t moves_ = 0;
  bool only_counts_kernels_ = false;
};

}  // namespace kprof::agent
