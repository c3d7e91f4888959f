// Why a table is empty, and what a trace lacks.

#include <algorithm>
#include <deque>

#include "common/base/text.h"
#include "common/base/units.h"
#include "report/statistics/table.h"
#include "report/store/host.h"

namespace kprof::statistics {
namespace {

using store::Absence;
using store::Message;
using store::Severity;

bool any_process(const store::Trace& trace, const std::function<bool(Id)>& holds) {
  return std::ranges::any_of(trace.coverage, [&](const auto& entry) { return holds(entry.first); });
}

bool profiler_never_started(const store::Trace& trace) {
  // A process that was cut short never said whether it did.
  return !trace.settings.from_start && !any_process(trace, [&](Id process) {
    return trace.coverage.at(process).profiler_started || trace.coverage.at(process).cut_short;
  });
}

// Empty unless the program has managed memory whose migrations could not be recorded.
std::string paging_gap(const store::Trace& trace) {
  std::string gap;
  if (!any_process(trace, [&](Id process) { return !trace.coverage.at(process).paging_gap.empty(); }))
    return gap;
  trace.each_memory_change([&](const store::MemoryChange& change) {
    if (gap.empty() && trace.origins.name(change.kind).starts_with("Managed")) {
      gap = trace.coverage.at(change.process).paging_gap;
    }
  });
  return gap;
}

// The driver's queue holds 8,192 paging events, and does not count those that it drops.
bool paging_was_dense(const store::Trace& trace) {
  constexpr std::size_t kMany = 4096;
  constexpr store::Nanoseconds kShortTime = 100'000'000;
  std::deque<store::Nanoseconds> latest;
  bool dense = false;
  trace.each_work({.kinds = {store::WorkKind::migration}, .by_start = true}, [&](const store::GpuWork& work) {
    latest.push_back(work.start);
    if (latest.size() < kMany) return;
    dense = dense || work.start - latest.front() < kShortTime;
    latest.pop_front();
  });
  return dense;
}

bool is_of_host(Subject subject) {
  return subject >= Subject::switches && subject <= Subject::python_samples;
}

// The part of --trace that the subject needs and the run lacked, or null.
const char* missing_trace(Subject subject, const store::TraceSettings& settings) {
  using enum Subject;
  if (subject == threads || (is_of_host(subject) && subject != idle_causes)) return nullptr;
  if (subject == os_calls) return settings.osrt ? nullptr : "osrt";
  if (subject == opencl || subject == opencl_failures) return settings.opencl ? nullptr : "opencl";
  if (subject == opengl || subject == debug_groups || subject == frames)
    return settings.opengl ? nullptr : "opengl";
  const bool needs_nvtx = is_of_ranges(subject) || subject == work_in_ranges ||
                          subject == kernels_in_ranges || subject == kernels_in_operators;
  if (needs_nvtx && !settings.nvtx) return "nvtx";
  return is_of_ranges(subject) || settings.cuda ? nullptr : "cuda";
}

// The same for an option about the CPU.
const char* missing_option(Subject subject, const store::TraceSettings& settings) {
  if (!is_of_host(subject)) return nullptr;
  if (subject == Subject::switches) return settings.switches ? nullptr : "--cpuctxsw";
  return (subject == Subject::idle_causes ? settings.switches : settings.cpu_samples) ? nullptr : "--sample";
}

bool has_other_work(const store::Trace& trace) {
  bool any = false;
  for (const Api api : {Api::opencl, Api::opengl})
    trace.each_api_work(api, [&](const auto& /*work*/) { any = true; });
  return any;
}

void remark_on_host(const store::Trace& trace, std::vector<Message>& messages) {
  for (const auto& [id, run] : store::Host(trace).runs) {
    if (run.lost > 0) {
      messages.push_back({Severity::warning, "lost_cpu_records",
                          "the kernel dropped " +
                              format_count(run.lost, "sample or switch", "samples or switches") + " on " +
                              run.host + ", so CPU times are too low and some states are wrong",
                          "Lower --sampling-frequency, or leave a core free for kprof."});
    }
    if (run.sees_kernel) continue;
    messages.push_back(
        {Severity::note, "user_mode_only",
         "time in the kernel has no native samples, and the native stacks of waits may be cut short",
         "sudo sysctl kernel.perf_event_paranoid=1 allows both."});
  }
}

const char* nothing_happened(Subject subject) {
  using enum Subject;
  switch (subject) {
    case ranges:
      return "the program opened no NVTX range and set no mark";
    case pushed_ranges:
      return "the program opened no push/pop range";
    case started_ranges:
      return "the program opened no start/end range";
    case work_in_ranges:
      return "no kernel, copy or memset was launched within an NVTX range";
    case os_calls:
      return "the program made no blocking call of a microsecond or more";
    case cuda_calls:
      return "the program made no CUDA call";
    case failed_calls:
      return "no CUDA call failed";
    case kernels:
    case kernel_stacks:
      return "no kernel ran";
    case kernels_in_ranges:
      return "no kernel was launched within an NVTX range";
    case kernels_in_operators:
      return "no kernel was launched under torch.autograd.profiler.emit_nvtx()";
    case work:
      return "no kernel, copy or memset ran";
    case transfers:
      return "the program copied, set and migrated no memory";
    case faults:
      return "unified memory had no page fault on the CPU, and the GPU's are recorded only with "
             "--cuda-um-gpu-page-faults true";
    case paging:
      return "no unified memory migrated, and it had no page fault on the CPU";
    case memory:
      return "the program allocated no CUDA memory";
    case leaks:
      return "no allocation was left unfreed";
    case threads:
    case switches:
      return "no thread was seen";
    case opencl:
      return "no such OpenCL call was seen. kprof needs the program to use an ICD loader, libOpenCL";
    case opencl_failures:
      return "no OpenCL call failed";
    case opengl:
      return "no such OpenGL call was seen, or none was timed. kprof needs libglvnd, and timer queries";
    case debug_groups:
      return "the program popped no debug group";
    case frames:
      return "no thread swapped its buffers twice";
    case idle_causes:
      return "the GPU never paused between two pieces of CUDA work";
    case cpu_samples:
      return "the program ran for less than the time between two samples";
    case python_samples:
      return "no thread was seen running CPython 3.10 to 3.13";
    case findings:
      return "nothing stands out";
  }
  throw std::logic_error("a subject has no wording");
}

// A failed launch says most; otherwise the first failure, from which the others often follow.
Message explain_no_kernel(const store::Trace& trace) {
  const auto is_launch = [&](auto& call) { return contains(trace.origins.name(call.name), "Launch"); };
  std::optional<store::HostCall> cause;
  trace.each_failed_call([&](const store::HostCall& call) {
    if (!cause || (is_launch(call) && !is_launch(*cause))) cause = call;
  });
  if (!cause) {
    return {Severity::warning, "no_kernel_ran",
            std::string("no kernel ran") + (trace.settings.from_start ? "" : " while the profiler was on") +
                ", and no CUDA call failed",
            "Check that the program reaches its GPU code, and waits for it before it ends."};
  }
  const std::vector<store::Frame> stack = trace.origins.stack(cause->stack);
  const auto own = std::ranges::find_if(stack, [](const store::Frame& frame) { return !is_glue(frame); });
  return {Severity::warning, "no_kernel_ran",
          "no kernel ran: " + trace.origins.name(cause->name) + " failed with " +
              trace.origins.name(cause->error) +
              (own == stack.end() ? "" : ", called from " + describe(*own)),
          "Put that right first. The table cuda_api_failures has every failed call and its stack."};
}

void remark_on_losses(const store::Trace& trace, Id process, std::vector<Message>& messages) {
  const store::Coverage& coverage = trace.coverage.at(process);
  const std::string name =
      trace.report.processes.at(process).name + " (" + std::to_string(trace.pid(process)) + ")";
  const auto warn = [&](const char* code, const std::string& text, const std::string& way_out) {
    messages.push_back({Severity::warning, code, text, way_out});
  };
  if (coverage.cut_short) {
    warn("cut_short", "the trace of " + name + " is cut short: it, or kprof, ended abruptly",
         "Its last second or so may be missing. Stop a run with Ctrl-C or SIGTERM, not SIGKILL, to keep "
         "that.");
  } else if (trace.is_cut_short(process)) {
    warn("cut_short",
         "the trace of " + name + " is cut short: signal " + std::to_string(trace.report.run.ending->signal) +
             " ended the application",
         "It holds what had finished by then.");
  }
  if (coverage.dropped_work > 0) {
    warn("dropped_records",
         "CUPTI dropped " + format_count(coverage.dropped_work, "record", "records") + " of GPU work in " +
             name + ", so counts and totals are too low",
         "Trace a shorter stretch, with --profile-from-start off.");
  }
  if (coverage.untimed_work > 0) {
    warn("untimed_work",
         format_count(coverage.untimed_work, "kernel or copy", "kernels or copies") + " of " + name +
             " had no end time, and went uncounted",
         std::string("Work that faults or is still running as the process ends has none. Synchronise before "
                     "exiting.") +
             (trace.settings.opengl
                  ? "\nIn OpenGL, call glFinish in each thread, in a context that has timer queries."
                  : ""));
  }
  if (coverage.lost_samples > 0) {
    messages.push_back({Severity::note, "lost_samples",
                        "the GPU's buffer filled, and about " +
                            format_count(coverage.lost_samples, "sample", "samples") + " of " + name +
                            " went uncounted. The values rest on the others",
                        "Leave a CPU core free for kprof's sampling thread."});
  }
  if (coverage.dropped_os_calls > 0) {
    warn("dropped_os_calls",
         "kprof dropped " +
             format_count(coverage.dropped_os_calls, "operating-system call", "operating-system calls") +
             " of " + name + ", so the totals of osrt_sum are too low",
         "It keeps 262,144 until the program first uses CUDA or NVTX: set an NVTX mark as the program "
         "starts.");
  }
}

}  // namespace

bool is_recorded(Subject subject, const store::TraceSettings& settings) {
  return missing_trace(subject, settings) == nullptr && missing_option(subject, settings) == nullptr;
}

Absence why_empty(const Table& table, const Selection& events) {
  const store::Trace& trace = events.trace;
  if (const char* option = missing_option(table.subject, trace.settings))
    return {"trace_off", std::string("the run was traced without ") + option};
  if (const char* part = missing_trace(table.subject, trace.settings)) {
    return {"trace_off", std::string("the run was traced without ") + part + "; add it to --trace"};
  }
  if (table.subject == Subject::kernel_stacks && !trace.settings.call_stacks) {
    return {"trace_off", "the run was traced without --call-stack"};
  }
  if (is_of_host(table.subject) && store::Host(trace).runs.empty())
    return {"not_supported", "the kernel did not allow perf_event_open"};
  if (trace.coverage.empty() && !is_extra(table.subject))
    return {"no_process", "no process started CUDA or NVTX, which is where tracing begins"};
  if (!events.filter.empty()) {
    bool any = false;
    table.each_row(Selection(trace), [&](const Row& /*row*/) { any = true; });
    if (any) return {"filtered_out", "the trace has such events, but none passes the filters"};
  }
  const bool of_whole_run = table.subject == Subject::memory || table.subject == Subject::leaks ||
                            (is_of_host(table.subject) && table.subject != Subject::idle_causes);
  if (!of_whole_run && profiler_never_started(trace)) {
    return {"profiler_never_started", "the program never started the profiler, for which the trace waited"};
  }
  if (table.subject == Subject::faults || table.subject == Subject::paging ||
      table.subject == Subject::transfers) {
    if (const std::string gap = paging_gap(trace); !gap.empty()) {
      return {"not_supported", "managed memory's migrations and faults cannot be reported: " + gap};
    }
  }
  if (any_process(trace, [&](Id process) { return trace.is_cut_short(process); })) {
    return {"cut_short", table.subject == Subject::leaks
                             ? "a run that is cut short has had no chance to free memory"
                             : "none was recorded before the trace was cut short"};
  }
  const bool partly = !of_whole_run && !trace.settings.from_start;
  return {"nothing_happened",
          nothing_happened(table.subject) + std::string(partly ? " while the profiler was on" : "")};
}

std::vector<Message> remarks_on(const store::Trace& trace) {
  std::vector<Message> messages;
  remark_on_host(trace, messages);
  if (trace.coverage.empty()) return messages;
  for (const auto& [process, coverage] : trace.coverage) remark_on_losses(trace, process, messages);
  // Where something is lost, a kernel may have run unseen.
  const bool complete = trace.report.messages.end() ==
                            std::ranges::find(trace.report.messages, Severity::error, &Message::severity) &&
                        !any_process(trace, [&](Id process) {
                          const store::Coverage& own = trace.coverage.at(process);
                          return own.cut_short || own.dropped_work + own.untimed_work > 0;
                        });
  if (const std::string gap = paging_gap(trace); !gap.empty()) {
    messages.push_back(
        {Severity::warning, "no_paging_records",
         "the program has managed memory, whose migrations and faults cannot be reported: " + gap,
         "Trace it on a platform with on-demand paging, such as Linux outside a virtual GPU."});
  }
  if (paging_was_dense(trace)) {
    messages.push_back({Severity::warning, "dense_paging",
                        "managed memory moved in thousands of pieces at once. The driver may have dropped "
                        "some of their records, so read their totals as lower bounds",
                        "cudaMemPrefetchAsync moves it in few, large pieces."});
  }
  std::uint64_t failures = 0;
  trace.each_failed_call([&](const store::HostCall& /*call*/) { ++failures; });
  if (failures > 0) {
    messages.push_back({Severity::warning, "failed_calls",
                        format_count(failures, "CUDA call", "CUDA calls") + " failed",
                        "The table cuda_api_failures has their errors and call stacks."});
  }
  if (trace.settings.counters && (trace.settings.opencl || trace.settings.opengl)) {
    messages.push_back(
        {Severity::note, "counters_not_supported",
         "counters are not supported for OpenCL or OpenGL work: CUPTI names only CUDA's kernels"});
  }
  if (profiler_never_started(trace)) {
    messages.push_back({Severity::warning, "profiler_never_started",
                        "nothing was traced: the application never started the profiler",
                        "Call cudaProfilerStart() or torch.cuda.profiler.start(), or "
                        "drop\n--profile-from-start off or --capture-range."});
  } else if (trace.settings.cuda && trace.report.kernels.empty() && complete && !has_other_work(trace)) {
    messages.push_back(explain_no_kernel(trace));
  }
  return messages;
}

}  // namespace kprof::statistics
