#include "cli/options.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/units.h"
#include "cli/ncu_options.h"

namespace kprof::cli {
namespace {

constexpr const char* kMeasure = "What to measure";
constexpr const char* kSelect = "Which launches";
constexpr const char* kProcesses = "Processes and machines";
constexpr const char* kReplay = "Replay";
constexpr const char* kOutput = "Output";
constexpr const char* kFiles = "Reports and recordings";
constexpr const char* kTraces = "Reading a trace";
constexpr const char* kLists = "Lists";

constexpr OptionSpec kSection = {kMeasure, "section", 0, "NAME",
                                 "A section (default: the set basic); repeatable"};
constexpr OptionSpec kSet = {kMeasure, "set", 0, "NAME", "A set of sections"};
constexpr OptionSpec kMetrics = {kMeasure, "metrics", 0, "A,B", "Portable or CUPTI names, or regex:PATTERN"};
constexpr OptionSpec kFolder = {kMeasure, "section-folder", 0, "DIR",
                                "Add your own metrics, sections and chips"};
constexpr OptionSpec kJson = {kOutput, "json", 0, nullptr, "Write JSON"};

constexpr const char* kUsage = R"(kprof profiles the CUDA kernels of an unmodified program.

  kprof ./app                                   speed of light, launch data and occupancy
  kprof --set full -k regex:gemm python3 train.py     every section, with advice
  kprof --metrics dram__bytes_read.sum --csv --log-file out.csv ./app
  kprof -o run ./app; kprof report run.kprof --html run.html
  kprof trace ./app                             where the time goes; needs no counter permission
  kprof diff old.kprof new.kprof                what changed, and why
  kprof capture -k gemm -o gemm ./app           save one launch, to inspect and replay alone
  kprof check --chip H100                       what a GPU supports; needs no GPU

Usage: kprof [options] [--] APP [ARGS]
       kprof report REPORT [options]            the same as kprof -i REPORT
       kprof trace|diff|merge|capture|inspect|replay|check|calibrate --help
)";

constexpr const char* kSwitch = "yes|no|on|off|1|0|true|false";
constexpr const char* kNameBases = "function|demangled|mangled";

constexpr auto kOptions = std::to_array<OptionSpec>({
    kSection,
    kSet,
    kMetrics,
    kFolder,
    {kMeasure, "calibration", 0, "FILE", "The roofs from kprof calibrate -o FILE"},
    {kMeasure, "nvtx", 0, nullptr, "Record the NVTX ranges around each launch"},
    {kMeasure, "call-stack", 0, nullptr, "Record the host's call stack at each launch"},
    {kSelect, "kernel-name", 'k', "NAME", "A function name, or regex:PATTERN; repeatable"},
    {kSelect, "kernel-name-base", 0, kNameBases, "The form of the name that -k compares"},
    {kSelect, "kernel-id", 0, "ID", "CONTEXT:STREAM:NAME:INVOCATION, as in ::gemm:2"},
    {kSelect, "devices", 0, "A,B", "Only on these GPUs"},
    {kSelect, "nvtx-include", 0, "RANGE", "Only within NAME/ (push/pop) or NAME (start/end); repeatable"},
    {kSelect, "nvtx-exclude", 0, "RANGE", "Not within that range; repeatable"},
    {kSelect, "launch-skip", 's', "N", "Skip the first N matching launches"},
    {kSelect, "launch-count", 'c', "N", "Take at most N launches"},
    {kSelect, "filter-mode", 0, "global|per-launch-config|per-gpu",
     "per-launch-config: -s and -c (default 1) for each kernel and shape"},
    {kSelect, "kill", 0, kSwitch, "End the program once -c launches are measured"},
    {kSelect, "profile-from-start", 0, kSwitch, "off: wait for cudaProfilerStart"},
    {kProcesses, "target-processes", 0, "all|application-only", "Whether child processes are profiled"},
    {kProcesses, "ranks", 0, "A,B-C", "Only these ranks of an MPI, Slurm or torchrun job"},
    {kProcesses, "remote", 0, "[USER@]HOST", "Run there through ssh, and bring the report back"},
    {kProcesses, "remote-kprof", 0, "PATH", "Where kprof is on that host, if not on its PATH"},
    {kReplay, "replay-mode", 0, "kernel|application|range|app-range",
     "application: run the program once per pass"},
    {kReplay, "window", 0, "N", "Most launches replayed together (default 256)"},
    {kReplay, "cache-control", 0, "all|none", "Whether caches are flushed before each launch"},
    {kReplay, "clock-control", 0, "none|base|boost|reset", "Accepted; kprof never changes clocks"},
    {kReplay, "wait-limit", 0, "SECONDS", "How long a kernel may hold up a replay (default 2)"},
    {kReplay, "snapshot-budget", 0, "SIZE", "Host memory for saving GPU memory (default 2G)"},
    {kOutput, "csv", 0, nullptr, "Write CSV with ncu's columns"},
    kJson,
    {kOutput, "diagnostics", 0, nullptr, "Write the advice as file:line: warning: ..."},
    {kOutput, "page", 0, "details|raw|source|session",
     "raw: the counters behind the sections; source: the code"},
    {kOutput, "print-source", 0, "sass|cuda|cuda,sass", "What --page source lists"},
    {kOutput, "print-units", 0, "auto|base", "base: ns and byte, never scaled"},
    {kOutput, "print-summary", 0, "none|per-kernel|per-gpu|per-nvtx", "Which launches fold into one block"},
    {kOutput, "print-kernel-base", 0, kNameBases, "The form in which kernels are named"},
    {kOutput, "print-metric-name", 0, "label|name|label-name", "The form in which metrics are named"},
    {kOutput, "print-details", 0, "header|body|all",
     "Every row is always shown; body and all add ncu's column"},
    {kOutput, "log-file", 0, "FILE", "Write there in place of standard output"},
    {kOutput, "html", 0, "FILE", "Write a page that works offline"},
    {kOutput, "xlsx", 0, "FILE", "Write a workbook"},
    {kOutput, "sarif", 0, "FILE", "Write the advice for code review"},
    {kOutput, "no-output", 0, nullptr, "Print only warnings and errors; for use with -o"},
    {kOutput, "unsaved-only", 0, nullptr, nullptr},
    {kFiles, "export", 'o', "FILE", "Save a report, adding .kprof; %h, %p, %i, %r and %q{VAR} expand"},
    {kFiles, "force-overwrite", 'f', nullptr, "Let -o and --save-stream replace a file"},
    {kFiles, "import", 'i', "FILE", "Print a saved report"},
    {kFiles, "import-source", 0, kSwitch, "Keep the kernels' source files in the report"},
    {kFiles, "source-folders", 0, "A,B", "Where to look for source files that have moved"},
    {kFiles, "save-stream", 0, "FILE", "Save the raw counters as a recording"},
    {kFiles, "from-stream", 0, "FILE", "Evaluate a recording; needs no GPU"},
    {kTraces, "stats", 0, "A,B", "Tables by name; true for an overview (default), false for none"},
    {kTraces, "perfetto", 0, "FILE", "Write a timeline that Perfetto opens"},
    {kTraces, "name", 0, "NAME", "A kernel, call, range or operation, or regex:PATTERN; repeatable"},
    {kTraces, "stream", 0, "A,B", "GPU work on these streams"},
    {kTraces, "pid", 0, "A,B", "These processes"},
    {kTraces, "time", 0, "FROM:TO", "Seconds since the run began, or with ms, us or ns"},
    {kLists, "list-sections", 0, nullptr, "List the sections"},
    {kLists, "list-sets", 0, nullptr, "List the sets"},
    {kLists, "list-rules", 0, nullptr, "List the advice rules"},
    {kLists, "list-chips", 0, nullptr, "List the chips"},
    {kLists, "query-metrics", 0, nullptr, "List the metrics"},
    {kLists, "chips", 0, "A,B", "For these chips in place of this machine's"},
    {"General", "generate", 0, "man|bash-completion", "Print the man page or the completion script"},
    {"General", "version", 'v', nullptr, "Show the version"},
});

constexpr std::uint64_t kLargestWindow = 65536;
constexpr double kLongestWaitSeconds = 86400;

std::uint64_t count_of(const CommandLine& line, const std::string& name, std::uint64_t least,
                       std::uint64_t most) {
  const auto count = parse_count(line.last(name));
  if (count && *count >= least && *count <= most) return *count;
  throw UserError("--" + name + " cannot be '" + line.last(name) + "'",
                  "Give a whole number from " + std::to_string(least) +
                      (most == UINT64_MAX ? " up." : " to " + std::to_string(most) + "."));
}

std::vector<std::int32_t> devices_of(const CommandLine& line) {
  std::vector<std::int32_t> devices;
  for (const std::string& text : line.list("devices")) {
    const auto ordinal = parse_count(text);
    if (!ordinal || *ordinal > INT32_MAX) {
      throw UserError("--devices cannot hold '" + text + "'", "Give GPUs' numbers, from 0.");
    }
    devices.push_back(static_cast<std::int32_t>(*ordinal));
  }
  return devices;
}

}  // namespace

const CommandSpec& main_command() {
  static const CommandSpec spec = [] {
    CommandSpec made = {kUsage, {kOptions.begin(), kOptions.end()}};
    std::ranges::copy(ncu_only_options(), std::back_inserter(made.options));
    return made;
  }();
  return spec;
}

void borrow_options(CommandSpec& spec, const char* group, std::initializer_list<std::string_view> names) {
  spec.reads_like = &main_command();
  for (const std::string_view name : names) {
    spec.options.push_back(*std::ranges::find(kOptions, name, &OptionSpec::name));
    spec.options.back().group = group;
  }
}

const CommandSpec& check_command() {
  static const CommandSpec spec = {
      R"(Says what a GPU supports, what it does not and why, and how many passes it takes.

  kprof check                                   this machine's GPUs, driver and counter permission
  kprof check --chip sm_90 --section occupancy  any chip, with no GPU

Usage: kprof check [options]
)",
      {{kMeasure, "chip", 0, "A,B", "GH100, sm_90 or H100 (default: this machine's GPUs)"},
       {kMeasure, "section", 0, "NAME", "A section (default: every section); repeatable"},
       kSet,
       kMetrics,
       kFolder,
       kJson,
       {kOutput, "strict", 0, nullptr, "Exit with 1 if anything is unsupported"}}};
  return spec;
}

catalog::Request request_of(const CommandLine& line) {
  return {line.list("section"), line.list("set"), line.list("metrics")};
}

bool is_on(const CommandLine& line, const std::string& option) {
  const std::string value = line.last(option);
  return value == "yes" || value == "on" || value == "1" || value == "true";
}

names::NameBase name_base_of(const CommandLine& line, const std::string& option) {
  using enum names::NameBase;
  return line.last(option) == "demangled" ? demangled : line.last(option) == "mangled" ? mangled : function;
}

names::KernelFilter kernels_of(const CommandLine& line) {
  return {line.all("kernel-name"), name_base_of(line, "kernel-name-base")};
}

names::KernelId kernel_id_of(const CommandLine& line) {
  if (!line.has("kernel-id")) return {};
  return {line.last("kernel-id"), name_base_of(line, "kernel-name-base")};
}

names::RangeFilter ranges_of(const CommandLine& line) {
  return {line.all("nvtx-include"), line.all("nvtx-exclude")};
}

wire::Settings settings_of(const CommandLine& line) {
  wire::Settings settings;
  settings.range_filter = line.has("nvtx-include") || line.has("nvtx-exclude");
  settings.nvtx = settings.range_filter || line.has("nvtx") || line.last("print-summary") == "per-nvtx";
  settings.call_stacks = line.has("call-stack");
  settings.profile_from_start = !line.has("profile-from-start") || is_on(line, "profile-from-start");
  settings.launch_filter = line.has("kernel-id");
  settings.devices = devices_of(line);
  settings.per_launch_config = line.last("filter-mode") == "per-launch-config";
  if (settings.per_launch_config) settings.launch_count = 1;
  settings.kill = is_on(line, "kill");
  if (settings.kill && (!line.has("launch-count") || settings.per_launch_config)) {
    throw UserError("--kill needs a last launch to wait for",
                    "Add --launch-count N, with --filter-mode global.");
  }
  settings.flush_caches = line.last("cache-control") != "none";
  settings.application_replay = line.last("replay-mode") == "application";
  if (line.has("launch-skip")) settings.launch_skip = count_of(line, "launch-skip", 0, UINT64_MAX);
  if (line.has("launch-count")) settings.launch_count = count_of(line, "launch-count", 1, UINT64_MAX);
  if (line.has("window"))
    settings.window = static_cast<std::uint32_t>(count_of(line, "window", 1, kLargestWindow));
  if (line.has("wait-limit")) {
    const auto seconds = parse_decimal(line.last("wait-limit"));
    if (!seconds || *seconds < 0.001 || *seconds > kLongestWaitSeconds) {
      throw UserError("--wait-limit cannot be '" + line.last("wait-limit") + "'",
                      "Give seconds from 0.001 to 86400, such as 30 or 0.5.");
    }
    settings.wait_limit_ms = static_cast<std::uint32_t>(std::lround(*seconds * 1000));
  }
  if (line.has("snapshot-budget")) {
    const auto bytes = parse_size(line.last("snapshot-budget"));
    if (!bytes) {
      throw UserError("--snapshot-budget cannot be '" + line.last("snapshot-budget") + "'",
                      "Give a size in bytes, or with K, M, G or T, such as 512M or 1.5G.");
    }
    settings.snapshot_budget = *bytes;
  }
  return settings;
}

render::Selection selection_of(const CommandLine& line) {
  const wire::Settings settings = settings_of(line);
  render::Selection selection;
  selection.kernels = kernels_of(line);
  selection.launch_skip = settings.launch_skip;
  selection.launch_count = settings.launch_count;
  selection.ranges = ranges_of(line);
  selection.kernel_id = kernel_id_of(line);
  selection.devices = settings.devices;
  selection.per_launch_config = settings.per_launch_config;
  return selection;
}

}  // namespace kprof::cli
