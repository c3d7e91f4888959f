// The options of RunCommand.

#include <cmath>

#include "cli/run_command.h"
#include "common/base/text.h"
#include "common/base/units.h"

namespace kprof::cli {
namespace {

constexpr std::uint64_t kLargestWindow = 65536;
constexpr double kLongestWaitSeconds = 86400;

std::uint32_t milliseconds_of(const std::string& text) {
  const auto seconds = parse_decimal(text);
  if (!seconds || *seconds < 0.001 || *seconds > kLongestWaitSeconds)
    throw bad_value("wait-limit", text, "Give seconds from 0.001 to 86400, such as 30 or 0.5.");
  return static_cast<std::uint32_t>(std::lround(*seconds * 1000));
}

std::uint64_t bytes_of(const std::string& text) {
  if (const auto bytes = parse_size(text)) return *bytes;
  throw bad_value("snapshot-budget", text,
                  "Give a size in bytes, or with K, M, G or T, such as 512M or 1.5G.");
}

std::vector<std::int32_t> devices_of(const Texts& texts) {
  std::vector<std::int32_t> devices;
  for (const std::string& text : texts) {
    const auto ordinal = parse_count(text);
    if (!ordinal || *ordinal > INT32_MAX) {
      throw UserError("--devices cannot hold '" + text + "'", "Give GPUs' numbers, from 0.");
    }
    devices.push_back(static_cast<std::int32_t>(*ordinal));
  }
  return devices;
}

template <class Number>
std::set<Number> ids_of(const std::string& option, const Texts& texts) {
  std::set<Number> ids;
  for (const std::string& text : texts) {
    const auto id = parse_count(text);
    if (!id || *id > std::numeric_limits<Number>::max())
      throw bad_value(option, text, "Give numbers, as --stats cuda_gpu_trace shows them.");
    ids.insert(static_cast<Number>(*id));
  }
  return ids;
}

// "1.5", "1.5s", "20 ms", "300us" or "7ns". Empty stands for `otherwise`.
std::optional<store::Nanoseconds> parse_moment(const std::string& written, store::Nanoseconds otherwise) {
  const std::string text = lower_case(trimmed(written));
  if (text.empty()) return otherwise;
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto number = parse_decimal(text.substr(0, digits));
  const std::map<std::string, double> units = {{"", 1e9}, {"s", 1e9}, {"ms", 1e6}, {"us", 1e3}, {"ns", 1}};
  const auto unit = units.find(trimmed(text.substr(digits)));
  if (!number || unit == units.end() || *number * unit->second >= 0x1p62) return std::nullopt;
  return std::llround(*number * unit->second);
}

void read_time(const std::string& text, statistics::Filter& filter) {
  const std::size_t colon = text.find(':');
  const auto from = parse_moment(text.substr(0, colon), filter.from);
  const auto to = colon != std::string::npos ? parse_moment(text.substr(colon + 1), filter.to) : std::nullopt;
  if (!from || !to || *from > *to) {
    throw bad_value("time", text,
                    "Give FROM:TO since the run began, in seconds or with ms, us or ns: 1.5:2, 300ms: or :4");
  }
  filter.from = *from;
  filter.to = *to;
}

void read_tables(const Texts& names, query::TraceSelection& selection) {
  const auto add = [&](const statistics::Table* table) {
    if (std::ranges::count(selection.tables, table) == 0) selection.tables.push_back(table);
  };
  selection.tables.clear();
  selection.is_overview = names.size() == 1 && lower_case(names.front()) == "true";
  for (const std::string& name : names) {
    if (lower_case(name) == "true") {
      std::ranges::for_each(statistics::overview_tables(), add);
    } else if (lower_case(name) != "false") {
      add(&statistics::find_table(name));
    }
  }
}

}  // namespace

template <class Number>
void RunCommand::count(const std::string& name, const char* letter, Number& target, std::uint64_t least,
                       std::uint64_t most, const char* help) {
  option(letter + ("--" + name), "N", help, [=, &target](const std::string& text) {
    const auto number = parse_count(text);
    if (!number || *number < least || *number > most) {
      throw bad_value(name, text,
                      "Give a whole number from " + std::to_string(least) +
                          (most == UINT64_MAX ? " up." : " to " + std::to_string(most) + "."));
    }
    target = static_cast<Number>(*number);
  });
}

void RunCommand::add_run_options() {
  collect::Job& job = request_.job;
  group("What to measure");
  list("--section", "NAME", job.request.sections, "A section (default: the set basic); repeatable");
  list("--set", "NAME", job.request.sets, "A set of sections");
  list("--metrics", "A,B", job.request.metrics, "Portable or CUPTI names, or regex:PATTERN");
  repeatable("--section-folder", "DIR", request_.section_folders, "Add your own metrics, sections and chips");
  input_file("--calibration", job.calibration, "The roofs from kprof calibrate -o FILE");
  flag("--nvtx", job.settings.nvtx, "Record the NVTX ranges around each launch");
  flag("--call-stack", job.settings.call_stacks, "Record the host's call stack at each launch");
  add_selection();
  group("Processes and machines");
  choice("--target-processes", "all|application-only", job.application_only, {false, true},
         "Whether child processes are profiled");
  list("--ranks", "A,B-C", "Only these ranks of an MPI, Slurm or torchrun job",
       [&job](const Texts& parts) { job.ranks = collect::RankSet(parts); });
  option("--remote", "[USER@]HOST", remote_.host, "Run there through ssh, and bring the report back");
  option("--remote-kprof", "PATH", remote_.program, "Where kprof is on that host, if not on its PATH");
  repeatable("--remote-copy", "PATH", remote_.copies,
             "Send this file or folder there, and run beside it; repeatable");
  option("--block-socket", "N", "", [&job](const std::string& text) {
    const auto number = parse_count(text);
    if (!number || *number > INT32_MAX)
      throw bad_value("block-socket", text, "Only the Python package gives it.");
    job.block_socket = static_cast<int>(*number);
  });
  add_replay();
  add_output();
  add_files();
  add_trace_selection();
  yield_prefixes({"block-socket", "folded", "folded-python", "remote-copy", "sort", "nvtx-push-pop-scope",
                  "print-nvtx-rename"});
}

void RunCommand::add_host_options(api::HostParts& parts) {
  flag("--sample", parts.samples, "Sample the CPU's stacks, and say where the host is while the GPU waits");
  count("sampling-frequency", "", parts.samples_per_second, 1, api::HostParts::kMostSamplesPerSecond,
        "Samples in a second of a thread's CPU time (default 1000)");
  flag("--cpuctxsw", parts.switches, "When each thread runs, and why it does not; part of --sample");
  yield_prefixes({"sample", "sampling-frequency", "cpuctxsw"});
}

void RunCommand::add_selection() {
  collect::Job& job = request_.job;
  wire::Settings& settings = job.settings;
  group("Which launches");
  choice("--kernel-name-base", kNameBases, name_base_, kNameBaseValues,
         "The form of the name that -k compares");
  repeatable("-k,--kernel-name", "NAME", "A function name, or regex:PATTERN; repeatable",
             [&](const Texts& names) { job.kernels = {names, name_base_}; });
  option("--kernel-id", "ID", "CONTEXT:STREAM:NAME:INVOCATION, as in ::gemm:2",
         [&](const std::string& id) { job.kernel_id = {id, name_base_}; });
  list("--devices", "A,B", "Only on these GPUs",
       [&](const Texts& texts) { settings.devices = devices_of(texts); });
  repeatable("--nvtx-include", "RANGE", included_ranges_,
             "Only within NAME/ (push/pop) or NAME (start/end); repeatable");
  repeatable("--nvtx-exclude", "RANGE", excluded_ranges_, "Not within that range; repeatable");
  choice("--nvtx-push-pop-scope", "thread|process", settings.shared_push_pop, {false, true},
         "process: a push/pop range covers every thread's launches");
  count("launch-skip", "-s,", settings.launch_skip, 0, UINT64_MAX, "Skip the first N matching launches");
  count("launch-count", "-c,", settings.launch_count, 1, UINT64_MAX, "Take at most N launches");
  count("launch-skip-before-match", "", settings.skip_before_match, 0, UINT64_MAX,
        "Skip the first N launches, whether they match or not");
  choice("--filter-mode", "global|per-launch-config", settings.per_launch_config, {false, true, false},
         "per-launch-config: -s and -c (default 1) for each kernel and shape", {"per-gpu"});
  toggle("--kill", settings.kill, "End the program once -c launches are measured");
  toggle("--profile-from-start", settings.profile_from_start, "off: wait for cudaProfilerStart");
}

void RunCommand::add_replay() {
  wire::Settings& settings = request_.job.settings;
  group("Replay");
  choice("--graph-profiling", "node|graph", settings.unit, {wire::Unit::kernel, wire::Unit::graph},
         "graph: measure each launch of a graph as one");
  choice("--replay-mode", "kernel|application|range|app-range",
         "application: run the program once per pass; a range: and measure it as one",
         [&](std::size_t index) {
           settings.application_replay = index > 0;
           measures_ranges_ = index > 1;
         });
  choice("--counter-api", "auto|profiling|range", settings.counter_api,
         {wire::CounterApi::automatic, wire::CounterApi::profiling, wire::CounterApi::range},
         "Which of CUPTI's collects the counters; KPROF_COUNTER_API sets it too");
  read_from_environment("counter-api", "KPROF_COUNTER_API");
  yield_prefixes({"counter-api"});
  count("window", "", settings.window, 1, kLargestWindow, "Most launches replayed together (default 256)");
  choice("--cache-control", "all|none", settings.flush_caches, {true, false},
         "Whether caches are flushed before each launch");
  choice("--clock-control", "none|base|boost|reset", "Accepted; kprof never changes clocks",
         [](std::size_t /*index*/) {});
  option("--wait-limit", "SECONDS", "How long a kernel may hold up a replay (default 2)",
         [&](const std::string& text) { settings.wait_limit_ms = milliseconds_of(text); });
  option("--snapshot-budget", "SIZE", "Host memory for saving GPU memory (default 2G)",
         [&](const std::string& text) { settings.snapshot_budget = bytes_of(text); });
}

void RunCommand::add_output() {
  using query::Page;
  using enum query::Summary;
  render::Style& style = output_.style;
  group("Output");
  flag("--csv", output_.csv, "Write CSV with ncu's columns");
  flag("--json", output_.json, "Write JSON");
  flag("--diagnostics", output_.diagnostics, "Write the advice as file:line: warning: ...");
  choice("--page", "details|raw|source|session|summary", view_.page,
         {Page::details, Page::raw, Page::source, Page::session, Page::summary},
         "raw: the counters behind the sections; source: the code");
  count("top", "", view_.selection.order.count, 1, UINT64_MAX,
        "How many kernels the summary ranks (default 10)");
  option("--sort", "METRIC", view_.selection.order.metric,
         "Rank by time (default), launches, duration or a metric");
  choice("--print-source", "sass|cuda|cuda,sass", "What --page source lists", [&](std::size_t index) {
    style.source_lines = index != 0;
    style.source_instructions = index != 1;
  });
  choice("--print-units", "auto|base", style.base_units, {false, true}, "base: ns and byte, never scaled");
  choice("--print-summary", "none|per-kernel|per-gpu|per-nvtx", style.summary,
         {none, per_kernel, per_gpu, per_nvtx}, "Which launches fold into one block");
  choice("--print-kernel-base", kNameBases, "The form in which kernels are named",
         [&](std::size_t index) { style.kernel_name = kNameBaseValues[index]; });
  choice("--print-nvtx-rename", "none|kernel", view_.selection.names_by_range, {false, true},
         "kernel: name launches RANGE/KERNEL, by their innermost push/pop range");
  choice("--print-metric-name", "label|name|label-name", "The form in which metrics are named",
         [&](std::size_t index) {
           style.metric_label = index != 1;
           style.metric_name = index != 0;
         });
  choice("--print-details", "header|body|all", style.body_column, {false, true, true},
         "Every row is always shown; body and all add ncu's column");
  output_file("--log-file", output_.log_file, "Write there in place of standard output");
  output_file("--html", output_.html, "Write a page that works offline");
  output_file("--xlsx", output_.xlsx, "Write a workbook");
  output_file("--sarif", output_.sarif, "Write the advice for code review");
  flag("--no-output", output_.is_silent, "Print only warnings and errors; for use with -o");
  flag("--unsaved-only", output_.says_only_unsaved, "");
}

void RunCommand::add_files() {
  collect::Outputs& outputs = request_.outputs;
  group("Reports and recordings");
  output_file("-o,--export", outputs.report,
              "Save a report, adding .kprof; %h, %p, %i, %r and %q{VAR} expand", ".kprof");
  flag("-f,--force-overwrite", outputs.overwrite, "Let -o and --save-stream replace a file");
  option("-i,--import", "FILE", import_, "Print a saved report");
  toggle("--import-source", outputs.source.import_files, "Keep the kernels' source files in the report");
  list("--source-folders", "A,B", outputs.source.folders, "Where to look for source files that have moved");
  output_file("--save-stream", outputs.stream, "Save the raw counters as a recording");
  input_file("--from-stream", recording_, "Evaluate a recording; needs no GPU");
}

void RunCommand::add_trace_selection() {
  statistics::Filter& filter = view_.selection.trace.events;
  group("Reading a trace");
  list("--stats", "A,B", "Tables by name; true for an overview (default), false for none",
       [&](const Texts& names) { read_tables(names, view_.selection.trace); });
  output_file("--perfetto", output_.perfetto, "Write a timeline that Perfetto opens");
  output_file("--folded", output_.folded, "Write the CPU's native samples as folded stacks");
  output_file("--folded-python", output_.folded_python, "The same for Python's");
  repeatable("--name", "NAME", "A kernel, call, range or operation, or regex:PATTERN; repeatable",
             [&](const Texts& names) {
               for (const std::string& name : names) filter.names.push_back(names::name_test("--name", name));
             });
  list("--stream", "A,B", "GPU work on these streams",
       [&](const Texts& ids) { filter.streams = ids_of<std::uint32_t>("stream", ids); });
  list("--pid", "A,B", "These processes",
       [&](const Texts& ids) { filter.pids = ids_of<std::int32_t>("pid", ids); });
  option("--time", "FROM:TO", "Seconds since the run began, or with ms, us or ns",
         [&](const std::string& text) { read_time(text, filter); });
}

}  // namespace kprof::cli
