#include "collect/ingest/explanations.h"

#include <array>
#include <cstdlib>
#include <stdexcept>
#include <utility>

#include "common/base/text.h"
#include "common/base/toolkit.h"
#include "common/base/units.h"
#include "common/cuda/driver.h"
#include "common/cuda/find_cupti.h"

namespace kprof::collect {
namespace {

using store::Message;
using store::Severity;

const std::string kWithoutReplay =
    "--replay-mode application measures without replay, by running the program once per pass.";
const std::string kInOwnRun = "kprof top times it and samples its counters in the program's own run.";
const std::string kWholeGraph =
    "--replay-mode application --graph-profiling graph measures its graph as a whole, without replay.\n" +
    kInOwnRun;
const std::string kOtherProfiler =
    "If a kprof run was just killed, end its application, which nvidia-smi lists, and run again.\n"
    "Otherwise stop the other profiler, or pause DCGM with: dcgmi profile --pause";

std::string aside(const std::string& detail) { return detail.empty() ? "" : " (" + detail + ")"; }

Message warning(const char* code, std::string text, std::string way_out) {
  return {Severity::warning, code, std::move(text), std::move(way_out)};
}

Message error(const char* code, std::string text, std::string way_out) {
  return {Severity::error, code, std::move(text), std::move(way_out)};
}

Message explain_snapshot_size(std::uint64_t needed, std::uint64_t budget) {
  constexpr std::uint64_t kMebibyte = 1 << 20;
  const std::string enough = "--snapshot-budget " + std::to_string(needed / kMebibyte + 1) + "M";
  return warning(
      "snapshot_too_large",
      "saving memory for replay needs " + std::to_string(needed) + " bytes (" + format_bytes(needed) +
          "), more than is free on the GPU and within the --snapshot-budget of " + format_bytes(budget),
      "Allow that much host memory with " + enough + ", or use --replay-mode application.");
}

Message no_gpu() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return error("no_gpu", "the NVIDIA driver is installed, but it finds no GPU",
               visible != nullptr
                   ? "CUDA_VISIBLE_DEVICES is '" + std::string(visible) + "': unset it, or name a GPU in it."
                   : "See whether nvidia-smi lists one. In a container, start it with --gpus all.");
}

Message driver_too_old(int version) {
  return error("driver_too_old",
               "the NVIDIA driver supports CUDA " + cuda_version(version) +
                   ", and kprof needs one for CUDA " + cuda_version(Driver::kOldestVersion) + " or later",
               "Update the driver: https://www.nvidia.com/drivers");
}

Message init_failed(const std::string& result) {
  return error("cuda_init_failed", "CUDA did not start" + aside(result),
               "Check that nvidia-smi works, and that the program runs without kprof.");
}

// Application replay measures no single kernel of a graph, and may be what has just failed.
const std::string& without_replay(const wire::Skipped& skipped, const wire::Settings& settings,
                                  bool in_graph) {
  if (contains(skipped.detail, "process was exiting") || contains(skipped.detail, "kernels of"))
    return kInOwnRun;
  const bool is_whole_in_place = settings.application_replay && settings.unit != wire::Unit::kernel;
  if (in_graph && !settings.capture && !is_whole_in_place) return kWholeGraph;
  return settings.application_replay || settings.capture ? kInOwnRun : kWithoutReplay;
}

std::string long_or_waiting(const std::string& otherwise) {
  const std::string start = "For a kernel that is merely long, raise --wait-limit SECONDS. ";
  if (otherwise != kWithoutReplay) return start + "For one that waits:\n" + kInOwnRun;
  return start +
         "For one that waits on the host or on\n"
         "another process, use --replay-mode application. For one that waits on, or is held up by, another\n"
         "kernel of its own process, use kprof top.";
}

}  // namespace

Message explain(const wire::Skipped& skipped, const wire::Settings& settings, bool in_graph) {
  const std::string& otherwise = without_replay(skipped, settings, in_graph);
  const std::string detail = aside(skipped.detail);
  const std::string limit =
      format_fixed(settings.wait_limit_ms / 1000.0, settings.wait_limit_ms % 1000 ? 3 : 0);
  switch (skipped.reason) {
    using enum wire::SkipReason;
    case still_running:
      return warning("still_running",
                     "it was still running after the wait limit of " + limit +
                         " s, so it may wait for later work, the host or another process" + detail,
                     long_or_waiting(otherwise));
    case gpu_busy:
      return warning("gpu_busy",
                     "other GPU work was still running after the wait limit of " + limit +
                         " s, so memory could not be saved or rewound" + detail,
                     long_or_waiting(otherwise));
    case shared_with_others:
      return warning("shared_with_others",
                     "it reaches memory shared with another process, context or device" + detail +
                         ", which would see a replay",
                     otherwise);
    case collective:
      return warning("collective", "it is a collective operation, whose peers would not repeat it" + detail,
                     otherwise);
    case host_thread_active:
      return warning("host_thread_active",
                     "it may use mapped or managed memory while a host thread runs" + detail +
                         ", which could see that memory rewound",
                     otherwise);
    case pageable_memory:
      return warning(
          "pageable_memory",
          "it is passed plain host memory, which this GPU can write and kprof cannot rewind" + detail,
          otherwise);
    case snapshot_too_large:
      return explain_snapshot_size(skipped.bytes, settings.snapshot_budget);
    case wrote_outside_snapshot:
      return warning("wrote_outside_snapshot",
                     "it or a launch of its window wrote " + format_bytes(skipped.bytes) +
                         " outside the part of memory that there was room to save" + detail,
                     "Raise --snapshot-budget SIZE (now " + format_bytes(settings.snapshot_budget) +
                         "), or use --replay-mode application.");
    case capture_in_progress:
      return warning(
          "capture_in_progress",
          "a stream was being captured into a graph, which a replay would break" + detail,
          settings.unit == wire::Unit::range
              ? "Capture the graph outside the range."
              : "Synchronise before the capture starts, or use --window 1 to measure each launch at once.");
    case graph_not_replayable:
      return warning("graph_not_replayable", "its graph cannot be replayed" + detail, otherwise);
    case not_replayable:
      return warning("not_replayable", "it cannot be replayed faithfully" + detail, otherwise);
    case launch_failed:
      return warning("launch_failed", "the driver refused to launch it" + detail,
                     "Check its grid, block and shared memory, and the error that the launch returns.");
    case gpu_fault:
      return warning(
          "gpu_fault", "a kernel faulted before the window of launches was measured" + detail,
          "--window 1 measures every launch before the faulting one; compute-sanitizer finds the fault.");
    case counters_busy:
      return error("counters_busy", "another process took the GPU's counters" + detail, kOtherProfiler);
    case pass_failed:
      return error("pass_failed", "a counter pass failed, which leaves its values incomplete" + detail,
                   settings.application_replay || settings.counter_api == wire::CounterApi::range
                       ? "Try fewer metrics, or another --counter-api."
                       : "Try fewer metrics, --window 1 or --replay-mode application.");
    case other_profiler:
      return error("cupti_in_use",
                   "the application's own profiler was recording, and CUPTI serves one at a time",
                   "Turn off torch.profiler or the like, or select launches that run outside it.");
    case xla_autotuner:
      return {Severity::note, "xla_autotuner",
              "it is a helper of XLA's autotuner that signals with the host" + detail,
              "It is no part of the compiled function. kprof trace times it."};
  }
  throw std::logic_error("a skip reason has no wording");
}

Message explain(const Diverged& diverged) {
  const std::string way_out =
      "Application replay needs the same launches in every run: fix random seeds, turn autotuning off and\n"
      "give input as a file, not a pipe. Or narrow the selection with -k, or use --replay-mode kernel.";
  return diverged.launches.empty() ? warning("runs_differ", diverged.detail, way_out)
                                   : error("diverged", diverged.detail, way_out);
}

Message explain_lost() {
  return error("lost", "its process ended before its window of launches was measured",
               "--window 1 measures each launch before the program goes on.");
}

Message explain(const wire::Notice& notice, const wire::Hello& process) {
  const std::string detail = aside(notice.detail);
  const std::string& name = process.process_name;
  switch (notice.kind) {
    using enum wire::NoticeKind;
    case cupti_missing:
      return error("cupti_missing", "CUPTI could not be loaded into " + name + detail,
                   std::string("Set ") + kCuptiVariable +
                       " to the path of a libcupti.so, and let the program's environment keep it.");
    case wire::NoticeKind::driver_too_old:
      return collect::driver_too_old(process.driver_version);
    case cuda_init_failed:
      return notice.detail.find("NO_DEVICE") != std::string::npos ? no_gpu() : init_failed(notice.detail);
    case cupti_in_use:
      return error(
          "cupti_in_use",
          name + " or another tool in it uses CUPTI too" + detail + ", so later launches went unseen",
          "Only one profiler can run at a time. Turn off torch.profiler, nsys, ncu or the like.");
    case memory_changed:
      return error("memory_changed",
                   "a replay changed " + format_bytes(notice.bytes) + " that had not been saved" + detail +
                       ", so the results of " + name + " may be wrong",
                   "Discard its output. Raise --snapshot-budget SIZE, or use --replay-mode application.");
    case host_memory_changed:
      return error("memory_changed",
                   "a replay may have changed memory outside the GPU for good" + detail +
                       ", so the results of " + name + " may be wrong",
                   "Discard its output. " + kWithoutReplay);
    case memory_in_doubt:
      return warning(
          "memory_in_doubt",
          "memory of " + name + " changed during a replay" + detail +
              ". If no other thread or process wrote it, a kernel did, and the results may be wrong",
          kWithoutReplay);
    case pageable_unwatched:
      return {Severity::note, "pageable_unwatched",
              "kernels here can use plain host memory. Replay leaves out a launch that is passed such "
              "memory, but may repeat the writes of one that finds it through a stored pointer",
              "If the program's kernels do that, use --replay-mode application."};
    case gpu_shared:
      return {Severity::note, "gpu_shared",
              "several processes used the " + notice.detail +
                  ", and its L2 and DRAM counters include whatever the others ran during a pass",
              "nvidia-smi lists them. Profile with the GPU to yourself if they were at work."};
    case agent_failed:
      return error("agent_failed", "profiling of " + name + " stopped early" + detail,
                   "Try --window 1 or --replay-mode application, and please report this as a bug in kprof.");
    case unlisted_launches:
      return {Severity::note, "unlisted_launches", name + " ran kernels that kprof cannot list" + detail,
              "Launch them directly from the host to measure them one by one."};
    case device_launches:
      return {Severity::note, "device_launches",
              name +
                  " has code that launches kernels or graphs from the device. CUPTI does not trace those, so "
                  "they are missing here",
              "A profile, without trace or top, counts a child kernel's work in its parent's."};
    case memory_withheld:
      return error(
          "memory_withheld",
          "an allocation of " + name + " failed while kprof held " + format_bytes(notice.bytes) +
              " of the GPU's memory, which it can give back only once the GPU is idle",
          "If the GPU's work is merely long, raise --wait-limit SECONDS. Otherwise:\n" + kWithoutReplay);
    case range_on_other_thread:
      return {Severity::warning, "range_on_other_thread",
              notice.detail +
                  " launched kernels while a selected NVTX range was open on another thread, and they were "
                  "left out",
              "A push/pop range covers only its own thread; PyTorch's backward pass runs on another. A "
              "start/end\n"
              "range covers all: use nvtxRangeStartA or torch.cuda.nvtx.range_start, and --nvtx-include NAME "
              "with no /."};
    case killed:
      return {Severity::note, "killed", name + " was ended after the last selected launch, as --kill asks"};
  }
  throw std::logic_error("a notice has no wording");
}

Message explain_blank_counters(const wire::Hello& process) {
  return error("no_counter_values",
               cupti_name(process.cupti_version) + " (" + process.cupti_path +
                   ") reported success, but gave no value for any counter, under the driver for CUDA " +
                   cuda_version(process.driver_version),
               std::string("Set ") + kCuptiVariable +
                   " to the libcupti.so of the CUDA version that the program was built with.");
}

Message explain_unreadable_counters(const std::string& cause, const wire::Settings& settings,
                                    const wire::Hello& process) {
  Message message = explain({{}, wire::SkipReason::pass_failed, cause}, settings, false);
  // CUPTI numbers 13.2 as 130200, and the driver as 13020.
  if (std::cmp_greater(process.cupti_version / 100, process.driver_version / 10)) {
    message.way_out += "\n" + cupti_name(process.cupti_version) +
                       " is later than the driver, which is for CUDA " +
                       cuda_version(process.driver_version) + ": set " + kCuptiVariable +
                       " to the libcupti.so of that version.";
  }
  return message;
}

Message explain_untracked_ranges() {
  return {Severity::warning, "untracked_ranges",
          "the application's NVTX ranges exceed what kprof keeps apart (200,000 names, nested 128 deep in "
          "400,000 ways), so some work is not assigned to its innermost ranges",
          "Leave counters out of the ranges' names, and check that every push has its pop."};
}

Message explain(const Machine& machine) {
  switch (machine.state) {
    case Machine::State::no_driver:
      return error("no_driver", "this machine has no NVIDIA driver (libcuda.so.1), so no kernel can run",
                   "Install one (https://www.nvidia.com/drivers); start a container with --gpus all.\n"
                   "`kprof check --chip NAME` and `kprof -i REPORT` work without one.");
    case Machine::State::driver_too_old:
      return driver_too_old(machine.driver_version);
    case Machine::State::no_gpu:
      return no_gpu();
    case Machine::State::init_failed:
      return init_failed(machine.error);
    case Machine::State::ready:
      break;
  }
  throw std::logic_error("a machine that is ready needs no explanation");
}

const char* code_of(wire::CounterAccess access) {
  return std::array{"granted", "denied", "busy", "unsupported_chip", "unsupported_mode", "failed"}.at(
      static_cast<std::size_t>(access));
}

const char* code_of(wire::Method method) {
  return std::array{"window", "alone", "application", "cupti_checkpoint", "application_range"}.at(
      static_cast<std::size_t>(method));
}

}  // namespace kprof::collect
