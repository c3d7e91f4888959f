#pragma once

#include <deque>
#include <set>

#include "collect/host/batch.h"
#include "collect/host/blocked_call.h"

namespace kprof::host {

// On the clock of the records.
std::uint64_t now();

// Follows the program's processes and threads through the kernel's records. It must outlive its batches.
class Tracker {
 public:
  Tracker(std::uint64_t period_ns, std::uint64_t python_period_ns)
      : period_ns_(period_ns), python_period_ns_(python_period_ns) {}

  // In order of time.
  void add(const PerfRecord& record);
  // These two look into the live processes, and so must follow the records up to the present at once.
  void look_at_waits();
  void sample_python();
  // Ends the states and libraries of what is still alive.
  void finish(std::uint64_t time);

  Batch batch;

 private:
  // What a look found of the wait that a thread is in.
  struct Look {
    std::uint64_t time;  // at its end
    BlockedCall call;
    NativeStack native;
    PythonStack python;
  };
  struct Thread {
    wire::HostThread described;
    ThreadState state = ThreadState::running;  // a wait is `brief` until it ends
    std::uint64_t since = 0;
    std::uint32_t core = 0;
    std::uint64_t cpu_ns = 0;                          // before `since`
    std::uint64_t sampled_cpu_ns = 0;                  // that Python samples stand for
    std::uint64_t seen_cpu_ns = 0;                     // at its latest sample or wait
    bool has_waited = false;                           // since its latest sample
    std::deque<wire::ThreadSpan> waits_for_processes;  // the latest
    Registers left_with;
    std::optional<Look> look;
  };
  struct Process {
    wire::HostThreadId leader = 0;
    std::int32_t parent = 0;
    int threads = 0;
    CodeMap code;
    std::map<const Binary*, std::uint64_t> libraries;  // since when
    std::optional<PythonProcess> python;
  };

  struct Exit {
    std::uint64_t time = 0;
    std::int32_t pid = 0;
    wire::HostThreadId thread = 0;
    wire::HostThreadId leader = 0;
  };

  Thread& start_thread(const PerfRecord& record);
  void change_state(Thread& thread, ThreadState state, std::uint64_t time);
  void explain_wait(const Thread& waiter, const BlockedCall& call, wire::ThreadSpan& span) const;
  void follow_relay(const Thread& waiter, const std::set<wire::HostThreadId>& wakers,
                    wire::ThreadSpan& wait) const;
  std::set<wire::HostThreadId> likely_wakers(const Thread& waiter, BlockedCall::Wakers wakers,
                                             std::uint64_t time) const;
  void end_thread(Thread& thread, std::uint64_t time);
  void end_others(const Thread& survivor, std::uint64_t time);
  void add_code(Process& process, const PerfRecord& record);
  void unload_all(Process& process, std::uint64_t time);
  PythonStack python_stack(const Thread& thread);

  std::uint64_t period_ns_;
  std::uint64_t python_period_ns_;
  wire::HostThreadId last_id_ = 0;
  Exit last_exit_;
  std::map<std::pair<std::string, FileStamp>, Binary> binaries_;
  std::map<std::int32_t, Thread> threads_;
  std::map<std::int32_t, Process> processes_;
  std::uint64_t round_ = 0;  // of looks
};

}  // namespace kprof::host
