#include "api/run.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "collect/run/application.h"

namespace kprof::api {
namespace {

// In front of a launcher, kprof's own variables are those of an outer job or of a batch script.
Rank rank_of_kprof(const std::vector<std::string>& command) {
  constexpr std::array kLaunchers = {"torchrun", "mpirun", "mpiexec", "srun", "deepspeed", "accelerate"};
  if (command.empty()) return {};
  const bool launches =
      std::ranges::count(kLaunchers, std::filesystem::path(command.front()).filename().string()) > 0 ||
      std::ranges::any_of(command,
                          [](const std::string& word) { return word.starts_with("torch.distributed."); });
  return launches ? Rank() : own_rank();
}

void require_folders(const source::Options& source) {
  for (const std::string& folder : source.folders) {
    if (std::error_code ignored; std::filesystem::is_directory(folder, ignored)) continue;
    throw UserError("--source-folders names " + folder + ", which is not a folder",
                    "Give the folders that hold the kernels' source files, with commas between.");
  }
}

void require_block_options(const collect::Job& job) {
  if (!job.run.command.empty()) {
    throw UserError("'" + job.run.command.front() + "' is no option",
                    "Give each option and each value as a word of its own.");
  }
  const wire::Settings& settings = job.settings;
  for (const auto& [is_given, option] : {std::pair{settings.application_replay, "--replay-mode application"},
                                         {settings.kill, "--kill"},
                                         {settings.cpu_samples_per_second != 0, "--sample"},
                                         {settings.trace_switches, "--cpuctxsw"},
                                         {settings.trace_opencl, "--trace opencl"},
                                         {settings.trace_opengl, "--trace opengl"},
                                         {settings.shared_push_pop, "--nvtx-push-pop-scope process"},
                                         {!job.ranks.is_everything(), "--ranks"}}) {
    if (!is_given) continue;
    throw UserError(option + std::string(" is for a whole program, not a block"),
                    "Leave it out, or run the script under the kprof command.");
  }
}

void prepare_for_ranges(collect::Job& job) {
  if (!job.kernels.wanted().empty() || !job.kernel_id.text().empty() || job.settings.kill) {
    throw UserError("a range is measured with all of its kernels, so -k, --kernel-id and --kill do not apply",
                    "Choose ranges with --nvtx-include, or cudaProfilerStart and Stop, and with -s and -c.");
  }
  if (job.ranges.empty()) job.settings.profile_from_start = false;
}

store::Ending by_messages(const store::Report& report) {
  return {std::ranges::count(report.messages, store::Severity::error, &store::Message::severity) > 0 ? 1 : 0};
}

// A shell between kprof and the program gives the signal as a status.
bool ended_as_asked(const store::Report& report, int signal) {
  const store::Ending& ending = *report.run.ending;
  return signal != 0 && (ending.signal == signal || ending.exit_code == 128 + signal) &&
         std::ranges::count(report.messages, "killed", &store::Message::code) > 0;
}

}  // namespace

void require_last_launch(const wire::Settings& settings) {
  if (settings.kill && (settings.launch_count == wire::kEveryLaunch || settings.per_launch_config)) {
    throw UserError("--kill needs a last launch to wait for",
                    "Add --launch-count N, with --filter-mode global.");
  }
}

RunResult profile(RunRequest request) {
  collect::Job& job = request.job;
  wire::Settings& settings = job.settings;
  if (job.block_socket) require_block_options(job);
  require_last_launch(settings);
  if (settings.unit == wire::Unit::range) prepare_for_ranges(job);
  require_folders(request.outputs.source);
  job.run.rank = rank_of_kprof(job.run.command);
  settings.range_filter = !job.ranges.empty() && !settings.trace;
  settings.nvtx = settings.nvtx || settings.range_filter;
  settings.launch_filter = !job.kernel_id.text().empty();
  store::Report report =
      collect::profile(job, catalog::Catalog::load(request.section_folders), request.outputs);
  const bool failed = report.run.ending->failed() && !ended_as_asked(report, job.final_signal);
  return {failed ? *report.run.ending : by_messages(report), std::move(report)};
}

RunResult trace(RunRequest request, const TraceParts& parts) {
  wire::Settings& settings = request.job.settings;
  settings.trace = true;
  settings.trace_cuda = parts.cuda;
  settings.nvtx = parts.nvtx;
  settings.trace_os = parts.osrt && !request.job.block_socket;  // its library must be preloaded
  settings.trace_gpu_faults = parts.gpu_faults;
  settings.sample_counters = parts.counters;
  settings.trace_opencl = parts.opencl;
  settings.trace_opengl = parts.opengl;
  settings.trace_switches = parts.host.switches || parts.host.samples;
  settings.cpu_samples_per_second = parts.host.samples ? parts.host.samples_per_second : 0;
  if (parts.counters && !parts.cuda && (parts.opencl || parts.opengl)) {
    throw UserError("counters are not supported for OpenCL or OpenGL: CUPTI measures only CUDA's kernels",
                    "Leave --counters out. If the program uses CUDA too, add cuda to --trace.");
  }
  if (parts.counters && !parts.cuda)
    throw UserError("--counters needs the kernels, which --trace leaves out", "Add cuda to --trace.");
  return profile(std::move(request));
}

RunResult top(RunRequest request, const HostParts& host) {
  request.job.settings.top = true;
  return trace(std::move(request), {.osrt = false, .counters = true, .host = host});
}

RunResult evaluate_recording(const std::string& path, const RunRequest& request) {
  require_folders(request.outputs.source);
  store::Report report = collect::evaluate_stream(
      path, request.job.request, catalog::Catalog::load(request.section_folders), request.outputs);
  return {by_messages(report), std::move(report)};
}

RunResult run_remotely(const remote::Request& request, const collect::Outputs& outputs) {
  const PrivateFolder folder;
  store::PendingFile file(outputs.report.empty() ? folder.file("report") : outputs.report, outputs.overwrite);
  const store::Ending ending = remote::run(request, file.path());
  if (std::filesystem::file_size(file.path()) == 0) return {ending};
  const bool came_to_nothing = ending.failed() && store::Report::open(file.path()).kernels.empty();
  if (!came_to_nothing || !file.would_replace()) file.publish();
  return {ending, store::Report::open(file.path())};
}

void leave_other_ranks(const collect::Job& job) {
  if (!job.block_socket && !job.ranks.selects(rank_of_kprof(job.run.command).index))
    collect::become(job.run.command);
}

}  // namespace kprof::api
