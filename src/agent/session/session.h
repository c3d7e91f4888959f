#pragma once

#include <set>

#include "agent/counters/durations.h"
#include "agent/origin/launch_origins.h"
#include "agent/program/attribute_history.h"
#include "agent/program/functions.h"
#include "agent/session/context.h"
#include "agent/session/held_frees.h"
#include "agent/session/launch_kinds.h"
#include "agent/session/link.h"
#include "common/select/selector.h"

namespace kprof::agent {

// What the application has done so far that bears on how its launches can be measured.
struct ProgramFacts {
  // The streams on which a graph capture began, each with its thread if it is a per-thread default stream.
  std::set<std::pair<CUstream, pid_t>> capturing_streams;
  bool has_green_contexts = false;
  bool has_own_pools = false;
  bool has_streams = false;  // besides the legacy one
  bool has_stream_attributes = false;
  bool has_attached_memory = false;  // managed memory that is not for every stream
};

// The kernels of open windows. Changing one's attributes would change its replay.
struct RecordedKernels {
  std::map<std::string, std::map<CUfunction, CUmodule>> by_name;
  bool has_graph = false;
  AttributeHistory attributes;

  void clear() {
    by_name.clear();
    has_graph = false;
    attributes.forget();
  }
};

inline wire::Settings between_blocks() { return {.enabled = false, .profile_from_start = false}; }

// The profiling of one process: its contexts, and the windows open in them. Use it only with the gate locked.
// While its settings are not enabled it only follows the program, so that a block can be measured later.
class Session {
 public:
  Session(const Driver& cuda_driver, const Cupti& cupti_library, Link& kprof_link,
          const wire::Settings& given);

  // The GPU must be idle, with no stream being captured.
  void begin_block(Link& kprof_link, const wire::Settings& given);
  // Measures what is left, reports the totals and gives back the memory that it borrowed.
  void end_block();

  // `handle` need not be current.
  Context& context(CUcontext handle);
  std::vector<CUcontext> context_handles() const;
  // Call before any context's first use of the counters: only so can its code get samples in a later block.
  void show_code_to_sampler();
  bool has_seen_context() const { return !devices_.empty(); }
  void remove_context(CUcontext handle);
  void remove_green_context(CUgreenCtx green);
  // For an array or mipmapped array about to be destroyed.
  void remove_surfaces(const void* array);

  // Each of these is called before the application's call. With the first two, the call runs with the gate
  // lent if is_following_call().
  After record(const Target& target, Work work);
  // Has one of the two called once the call returns, with the target's context current.
  After follow(const Target& target, std::function<void()> succeeded,
               std::function<void(const Refusal&)> failed);
  After pass_unrecorded(const Target& target, Written written = std::nullopt);
  // The same, for work that may never end, behind which kept counters could not be closed.
  After pass_unbounded(const Target& target, Written written = std::nullopt);
  // The same, for work that Recorder::before_errand describes.
  After pass_errand(const Target& target, Errand errand);
  // Call after any wait for the GPU, which would forget the coming work.
  After mark_progress(const Target& target);
  // Until the GPU is found idle, any stream may have work.
  void lose_track_of_streams() { progress_.note_work_in(nullptr); }
  void before_download();
  StreamKey key_of(const Target& target) const;

  bool is_following_call() const { return followed_ != nullptr; }
  // Call when the gate passed to another thread during a followed call.
  void stop_following();

  bool has_open_window() const;
  void try_close_windows(Patience patience);
  void close_windows(Patience patience = Patience::limit);
  // From the agent's own thread: closes windows that are full or old, if the GPU allows. One whose memory the
  // application's running threads share is deferred until its next call, which stops one of them.
  void close_overdue_windows();
  void close_deferred_windows();
  // Measures what is left and reports the totals. Later launches are listed but not measured.
  void finish();
  // As Settings::kill asks, once the last launch has been issued.
  [[noreturn]] void end_process();
  bool has_replayed() const { return has_replayed_; }
  bool has_finished() const { return finished_; }
  void say_goodbye();
  // Leaves CUPTI's activity records to the application.
  void stop_timing();
  // For a profiler of the application's own. The second does nothing while that records.
  void make_way_for_guest();
  void take_over_from_guest();
  bool is_making_way() const { return is_making_way_; }
  // For when the agent will not hear of a context's end.
  void release_instruments();

  // Closes counters that were kept open, unless the GPU stays busy.
  void release_counters(Patience patience);
  // From the agent's own thread.
  void release_overdue_counters();
  // The same. Uses a pause in a first window that is growing large, and returns whether it has tried.
  bool open_counters_early();

  // Called before the application allocates up to `bytes` of device memory.
  void make_room(std::uint64_t bytes);
  static constexpr std::uint64_t kAllOfIt = UINT64_MAX;
  std::uint64_t borrowed_bytes(int device) const;
  // Call when a call of the application's has run out of memory.
  void own_up_to_withheld_memory();
  // Whether the open window would outlast a free, were it held.
  bool may_hold_frees() const;
  // If so, whether the GPU can do without so much more.
  bool can_spare(std::uint64_t bytes);
  // Whether all work ends in time, and without a fault.
  bool wait_idle(Patience patience);
  // Does nothing while a window is open or the GPU busy.
  void release_held_frees();

  // With wire::Unit::range. One begins at its first launch, and ends when profiling stops or that launch's
  // thread leaves the selected NVTX ranges.
  bool is_in_range() const { return range_thread_ != 0; }  // thread-safe
  bool is_range_of_this_thread() const;                    // the same
  void begin_range_if_due();
  void follow_nvtx();
  void end_range();
  void withdraw_range(const Refusal& why);

  // Whether a kernel in `target` could be waiting for a later call of this process.
  bool may_wait(const Target& target) const;

  // Whether the work that had been issued at the latest `starts_anew` has ended. True too if none can tell.
  bool has_gpu_caught_up(bool starts_anew);
  // Numbers kernels by name from 1, for as long as the process lives.
  std::uint32_t number_of(const std::string& kernel);

  // Null until launches have to be timed in the application's own run.
  Durations* durations() { return durations_; }

  // Thread-safe.
  Link& link() const { return *link_; }
  // Throws Fault if kprof has gone. But the program must be followed beyond a block, so there that means no.
  template <class Answer>
  Answer ask(const wire::Record& question) const try {
    return link().ask<Answer>(question);
  } catch (const Fault&) {
    if (!serves_blocks) throw;
    return {};
  }

  const Driver& driver;
  const Cupti& cupti;
  wire::Settings settings;
  const bool serves_blocks;
  const bool keeps_cubins;
  const RecordSink report;
  Gate gate;
  AddressSpace space;
  Functions functions;
  HeldFrees held_frees{driver, space, functions};
  LoadedCubins cubins;
  Selector selector;
  LaunchKinds kinds;
  LaunchOrigins origins;
  ProgramFacts program;
  RecordedKernels recorded{.attributes = AttributeHistory(driver)};

 private:
  using Clock = std::chrono::steady_clock;

  Selector new_selector();
  LaunchOrigins new_origins();
  void adopt(Link& kprof_link, const wire::Settings& given);
  const Device& device(int ordinal);
  const Device& device_of(CUcontext handle);
  bool samples_code() const { return settings.source && !settings.application_replay; }
  bool watches_code(const Context& context) const;
  void show_code_to_sampler(CUcontext handle);
  Keeping keeping() const;
  void give_way_to_unmeasured();
  bool try_release_counters(Context& context, Patience patience);
  bool may_copy_ahead(const Target& target) const;
  Guard make_way_for_replay();
  void after_window();
  void start_timing();
  void flush_durations();
  template <class Action>
  void for_each_open(Action action, const Context* except = nullptr);
  void announce_unrecorded(const Target& target, Written written);
  void tell_recorders(const Target& target, Written written, const Context* except);

  Link& first_link_;
  std::atomic<Link*> link_;
  Phases phases_;
  Progress progress_;
  Shared shared_;
  std::map<int, Device> devices_;
  std::map<CUcontext, Context> contexts_;
  Durations* durations_ = nullptr;
  std::shared_ptr<std::function<void(const Refusal&)>> followed_;
  Clock::time_point window_opened_;
  Clock::time_point last_recorded_;
  Clock::time_point release_failed_;
  bool has_deferred_windows_ = false;
  bool finished_ = false;
  bool has_shown_code_ = false;
  bool has_replayed_ = false;
  bool may_open_early_ = !serves_blocks;  // until work runs that would close the counters
  bool is_making_way_ = false;
  bool was_short_of_room_ = false;  // at the latest make_room()
  std::atomic<pid_t> range_thread_ = 0;
  std::unordered_map<std::string, std::uint32_t> kernel_numbers_;
};

template <class Action>
void Session::for_each_open(Action action, const Context* except) {
  for (auto& [handle, context] : contexts_) {
    if (&context == except || !context.has_open_window()) continue;
    const CurrentContext current(driver, handle);
    action(context);
  }
}

}  // namespace kprof::agent
