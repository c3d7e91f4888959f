#pragma once

#include "agent/origin/nvtx.h"
#include "agent/session/link.h"
#include "agent/shim/os_calls.h"
#include "agent/shim/shim.h"
#include "agent/trace/event_source.h"
#include "agent/trace/recorded_spans.h"
#include "common/base/loaded_module.h"
#include "common/base/shared_library.h"
#include "common/cuda/cupti.h"

namespace kprof {
class Driver;
}

namespace kprof::agent {

class CudaTracer;

// What the program did before its tracing began.
struct Earlier {
  std::vector<CUcontext> contexts;
  bool allocated_managed_memory = false;
};

// Sends one process's journal to `kprof trace`, from its first use of CUDA or NVTX on, or for one block.
// Never destroyed.
class Tracer {
 public:
  // Connects on the first call in each process. Null unless the process is being traced.
  static Tracer* of_this_process();
  // Does nothing in a process that is not being traced.
  static const NvtxListener& nvtx_listener();

  // The work of calls before `first_call`, a correlation id, is left out.
  static Tracer& begin_block(Link& link, const wire::Settings& settings, std::uint32_t first_call);
  // Sends the rest, and leaves CUPTI as it was. The GPU should be idle.
  void end_block();

  // Call within cuInit, or as a block begins. Throws Fault.
  void start_cuda(const Driver& driver, const SharedLibrary& library, const Cupti& cupti,
                  Earlier earlier = {});

  // False if it cannot start.
  bool add(EventSource& source);

  // For cudaProfilerStart and cudaProfilerStop, which count only with --profile-from-start off.
  void set_profiler(bool on, std::uint32_t call);
  // Call as each CUDA call begins, with its correlation id.
  void note_call(std::uint32_t call) {
    if (call > latest_call_.load(std::memory_order_relaxed))
      latest_call_.store(call, std::memory_order_relaxed);
  }
  // Call after adding to the journal. Blocks while kprof is too far behind.
  void keep_up(std::size_t journal_size);
  // Exit handlers run latest first: has the tracer finish before those that have been registered so far.
  static void finish_first_at_exit();
  bool is_own_code(void* address) const;

  Link& link;
  const wire::Settings settings;
  const KprofShim* const shim;  // may be null
  RecordedSpans spans;

 private:
  Tracer(Link& kprof_link, wire::Settings given);
  std::vector<EventSource*> sources() const;
  void begin(pid_t kprof, std::uint32_t first_call = 0);
  void follow_span_range();
  void switch_span(bool on, std::uint32_t call);
  void run();
  void flush();
  static void finish();

  const KprofOsCalls* const os_calls_;  // may be null
  std::atomic<CudaTracer*> cuda_ = nullptr;
  std::atomic<const LoadedModule*> cupti_code_ = nullptr;
  std::atomic<std::uint32_t> latest_call_ = 0;
  std::atomic<std::uint64_t> spans_begun_ = 0;
  std::mutex switching_;
  std::atomic<bool> finished_ = false;
  std::mutex sending_;
  bool owns_journal_ = true;
  mutable std::mutex listing_;
  std::vector<EventSource*> sources_;  // the latest first
};

// The process's threads with their names, and its ancestors below `kprof`.
EventSource& new_task_source(pid_t kprof);
// The C library's blocking calls.
EventSource& new_os_call_source(const Tracer& tracer, const KprofOsCalls& calls);

}  // namespace kprof::agent
