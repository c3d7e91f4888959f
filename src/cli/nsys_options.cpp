#include "cli/nsys_options.h"

#include <algorithm>
#include <array>

#include "common/base/text.h"

namespace kprof::cli {
namespace {

constexpr const char* kNoCpu = "kprof samples the CPU by its clock alone, with a whole stack each time";
constexpr const char* kNoGraphics = "of graphics and video, kprof traces only OpenGL";
constexpr const char* kNoSystem = "kprof records nothing of the system beyond the program";
constexpr const char* kNoOsStacks = "calls to the operating system have no stack";
constexpr const char* kAllDomains = "every domain is recorded; kprof report --nvtx-include selects from them";
constexpr const char* kOwnCounters = "kprof chooses the sampled counters and their rate";
constexpr const char* kSendsItself = "records are saved as they come";
constexpr const char* kFixedTables = "the export always has the same tables, with times since the run began";

constexpr auto kProfileOptions = std::to_array<NsysOption>({
    {"-b,--backtrace", "auto|dwarf|none", "kprof unwinds stacks by the binaries' own tables"},
    {"--cpu-core-events", "none", kNoCpu},
    {"--cpu-core-metrics", "none", kNoCpu},
    {"--cpu-socket-events", "none", kNoCpu},
    {"--cpu-socket-metrics", "none", kNoCpu},
    {"--event-sample", "none", kNoCpu},
    {"--event-sampling-frequency", "", kNoCpu},
    {"--event-sampling-interval", "", kNoCpu},
    {"--os-events", "none", kNoCpu},
    {"--python-sampling-frequency", "", "Python is sampled at --sampling-frequency, up to 1000"},
    {"--samples-per-backtrace", "", kNoCpu},
    {"--sampling-period", "", kNoCpu},
    {"--sampling-trigger", "", kNoCpu},
    {"--gpuctxsw", "false", "kprof does not trace the GPU's context switches"},
    {"--accelerator-trace", "none", kNoSystem},
    {"--enable", "", kNoSystem},
    {"--ftrace", "", kNoSystem},
    {"--nic-metrics", "false|none", kNoSystem},
    {"--soc-metrics", "false", kNoSystem},
    {"--syscall", "none", "--trace osrt records the C library's blocking calls"},
    {"--gpu-video-device", "none", kNoGraphics},
    {"--opengl-gpu-workload", "true", "--trace opengl always times the GPU's work"},
    {"--vulkan-gpu-workload", "false|none", kNoGraphics},
    {"--gpu-metrics-frequency", "", kOwnCounters},
    {"--gpu-metrics-set", "", kOwnCounters},
    {"--cuda-event-trace", "false", "events are recorded as calls only"},
    {"--cuda-flush-interval", "", kSendsItself},
    {"--flush-on-cudaprofilerstop", "", kSendsItself},
    {"--cuda-graph-trace", "node", "kprof always traces a graph node by node"},
    {"--cuda-memory-usage", "true", "allocations are always recorded"},
    {"--cuda-trace-all-apis", "false", "queries that take no time are recorded only when they fail"},
    {"--cuda-um-cpu-page-faults", "true", "the CPU's page faults are always recorded"},
    {"--mpi-impl", "", "kprof does not trace MPI's calls"},
    {"--nvtx-domain-exclude", "", kAllDomains},
    {"--nvtx-domain-include", "", kAllDomains},
    {"--osrt-backtrace-depth", "", kNoOsStacks},
    {"--osrt-backtrace-stack-size", "", kNoOsStacks},
    {"--osrt-backtrace-threshold", "", kNoOsStacks},
    {"--osrt-file-access", "false", "kprof does not record the names of files"},
    {"--osrt-threshold", "1000", "calls of 1 us or more are recorded"},
    {"--pytorch", "none", "with --cudabacktrace all, torch_op_sum has PyTorch's operators"},
    {"--python-functions-trace", "", "kprof adds no NVTX ranges to a program"},
    {"--dask", "none", "kprof adds no NVTX ranges to a program"},
    {"--resolve-symbols", "true", "stacks always have their symbols"},
    {"--session-new", "", "kprof has no sessions"},
    {"--auto-report-name", "false", "the report is named by --output"},
    {"-w,--show-output", "true", "the program keeps its own output; redirect it in the shell"},
    {"-x,--stop-on-exit", "true", "the trace ends with the program"},
    {"--trace-fork-before-exec", "true", "every child that uses CUDA or NVTX is traced"},
    {"--wait", "all", "kprof waits for the children that use CUDA"},
    {"-n,--inherit-environment", "true", "Start kprof itself with env -i.", true},
    {"--run-as", "", "Start kprof itself as that user.", true},
    {"-Y,--start-later", "false", "Use --delay, or --capture-range.", true},
});

constexpr auto kStatsOptions = std::to_array<NsysOption>({
    {"--report-dir", "", "kprof runs no report scripts; query the .sqlite file"},
    {"--filter-nvtx", "", "Use kprof report FILE --stats NAME --nvtx-include RANGE/", true},
    {"--filter-time", "", "Use kprof report FILE --stats NAME --time FROM:TO", true},
});

constexpr auto kExportOptions = std::to_array<NsysOption>({
    {"-l,--lazy", "false", kFixedTables},
    {"--include-blobs", "false", kFixedTables},
    {"--include-json", "false", kFixedTables},
    {"--separate-strings", "false", kFixedTables},
    {"--tables", "", kFixedTables},
    {"-q,--quiet", "true|false", "there is no progress bar"},
    {"--times", "", "Select by the columns start and end in your query.", true},
    {"--ts-normalize", "false", "Add TARGET_INFO_SESSION_START_TIME.utcEpochNs in your query.", true},
    {"--ts-shift", "0", "Add to the columns start and end in your query.", true},
});

}  // namespace

std::span<const NsysOption> nsys_profile_options() { return kProfileOptions; }
std::span<const NsysOption> nsys_stats_options() { return kStatsOptions; }
std::span<const NsysOption> nsys_export_options() { return kExportOptions; }

std::vector<store::Message> check_nsys_options(const Command& command, std::span<const NsysOption> options) {
  std::vector<store::Message> notes;
  for (const NsysOption& option : options) {
    const std::string name = long_name(option.names);
    if (!command.has(name)) continue;
    const std::string value = command.given(name).back();
    if (std::ranges::count(split(option.anyway, '|'), lower_case(value)) > 0) continue;
    const std::string typed = fmt::format("--{} {}", name, value);
    if (option.refused) throw UserError("kprof does not support nsys's " + typed, option.words);
    notes.push_back(has_no_effect(typed, option.words));
  }
  return notes;
}

}  // namespace kprof::cli
