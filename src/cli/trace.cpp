#include "cli/trace.h"

#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "catalog/names.h"
#include "cli/options.h"
#include "render/overviews.h"

namespace kprof::cli {
namespace {

constexpr std::array kTraceOnly = {"stats", "perfetto", "name", "stream", "pid", "time"};
constexpr std::array kProfileOnly = {"section",      "set",       "metrics",       "launch-skip",
                                     "launch-count", "page",      "print-summary", "sarif",
                                     "diagnostics",  "kernel-id", "filter-mode",   "devices"};

template <class Number>
std::set<Number> ids_of(const CommandLine& line, const std::string& option) {
  std::set<Number> ids;
  for (const std::string& text : line.list(option)) {
    const auto id = parse_count(text);
    if (!id || *id > std::numeric_limits<Number>::max()) {
      throw UserError("--" + option + " cannot be '" + text + "'",
                      "Give numbers, as --stats cuda_gpu_trace shows them.");
    }
    ids.insert(static_cast<Number>(*id));
  }
  return ids;
}

// "1.5", "1.5s", "20 ms", "300us" or "7ns". Empty stands for `otherwise`.
std::optional<store::Nanoseconds> parse_moment(const std::string& written, store::Nanoseconds otherwise) {
  const std::string text = catalog::lower_case(catalog::trimmed(written));
  if (text.empty()) return otherwise;
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto number = parse_decimal(text.substr(0, digits));
  const std::map<std::string, double> units = {{"", 1e9}, {"s", 1e9}, {"ms", 1e6}, {"us", 1e3}, {"ns", 1}};
  const auto unit = units.find(catalog::trimmed(text.substr(digits)));
  if (!number || unit == units.end() || *number * unit->second >= 0x1p62) return std::nullopt;
  return std::llround(*number * unit->second);
}

void read_time(const std::string& text, statistics::Filter& filter) {
  const std::size_t colon = text.find(':');
  const auto from = parse_moment(text.substr(0, colon), filter.from);
  const auto to = colon != std::string::npos ? parse_moment(text.substr(colon + 1), filter.to) : std::nullopt;
  if (!from || !to || *from > *to) {
    throw UserError("--time cannot be '" + text + "'",
                    "Give FROM:TO since the run began, in seconds or with ms, us or ns: 1.5:2, 300ms: or :4");
  }
  filter.from = *from;
  filter.to = *to;
}

statistics::Filter filter_of(const CommandLine& line) {
  statistics::Filter filter;
  filter.kernels = kernels_of(line);
  for (const std::string& name : line.all("name")) filter.names.push_back(names::name_test("--name", name));
  filter.streams = ids_of<std::uint32_t>(line, "stream");
  filter.pids = ids_of<std::int32_t>(line, "pid");
  filter.ranges = ranges_of(line);
  if (line.has("time")) read_time(line.last("time"), filter);
  return filter;
}

}  // namespace

const CommandSpec& trace_command() {
  static const CommandSpec spec = [] {
    CommandSpec made = {
        R"(Shows where a program's time goes. It runs once, at nearly full speed, and needs no counter permission.

  kprof trace -o run python3 train.py           statistics and findings, saved as run.kprof
  kprof report run.kprof --stats cuda_gpu_kern_sum --csv
  kprof report run.kprof --perfetto run.json    a timeline for ui.perfetto.dev

Usage: kprof trace [options] [--] APP [ARGS]
)",
        {{"What to record", "trace", 't', "A,B", "Of cuda, nvtx and osrt (default: all three)"},
         {"What to record", "cuda-um-gpu-page-faults", 0, "true|false",
          "The GPU's page faults too, at the cost of some migration records (default: false)"}}};
    borrow_options(
        made, "What to record",
        {"call-stack", "profile-from-start", "target-processes", "ranks", "remote", "remote-kprof"});
    borrow_options(made, "Output",
                   {"stats", "csv", "json", "log-file", "html", "xlsx", "perfetto", "no-output",
                    "unsaved-only", "export", "force-overwrite", "save-stream"});
    borrow_options(
        made, "Which events are shown (all are saved)",
        {"name", "kernel-name", "kernel-name-base", "stream", "pid", "nvtx-include", "nvtx-exclude", "time"});
    return made;
  }();
  return spec;
}

void ask_for_trace(const CommandLine& line, wire::Settings& settings) {
  const std::vector<std::string>& command = line.operands();
  if (line.has("force-overwrite") && command.size() > 1 && (command[0] == "true" || command[0] == "false")) {
    throw UserError("-f takes no value", "Write it alone.");
  }
  settings.trace = true;
  settings.range_filter = false;
  settings.trace_gpu_faults = is_on(line, "cuda-um-gpu-page-faults");
  settings.trace_cuda = settings.nvtx = settings.trace_os = !line.has("trace");
  const std::map<std::string, bool*> parts = {
      {"cuda", &settings.trace_cuda}, {"nvtx", &settings.nvtx}, {"osrt", &settings.trace_os}};
  for (const std::string& name : line.list("trace")) {
    const auto part = parts.find(catalog::lower_case(name));
    if (part == parts.end()) {
      throw UserError("--trace cannot record '" + name + "'",
                      "Choose from cuda, nvtx and osrt. The kernels of cuBLAS and cuDNN are part of cuda.");
    }
    *part->second = true;
  }
}

void refuse_trace_options(const CommandLine& line) {
  for (const std::string option : kTraceOnly) {
    if (line.has(option)) {
      throw UserError("--" + option + " is for a trace, not a profile",
                      "Record one with kprof trace -o FILE APP.");
    }
  }
}

TracePrinter::TracePrinter(const CommandLine& line) : filter_(filter_of(line)) {
  for (const std::string option : kProfileOnly) {
    if (line.has(option)) {
      throw UserError("--" + option + " is for a profile, and this is a trace",
                      "Choose its tables with --stats, or profile with kprof APP.");
    }
  }
  std::vector<std::string> names = line.list("stats");
  if (!line.has("stats")) names = {"true"};
  const auto add = [&](const statistics::Table* table) {
    if (std::ranges::count(tables_, table) == 0) tables_.push_back(table);
  };
  for (const std::string& name : names) {
    if (catalog::lower_case(name) == "true") {
      std::ranges::for_each(render::overview_tables(), add);
      is_overview_ = names.size() == 1;
    } else if (catalog::lower_case(name) != "false") {
      add(&statistics::find_table(name));
    }
  }
}

void TracePrinter::print(const store::Report& report, const std::vector<store::Message>& messages,
                         Output& output) const {
  const store::Trace trace(report);
  const statistics::Selection events(trace, filter_);
  const render::TraceView view{events, tables_, is_overview_};
  render::View run(report, {}, render::Page::details);
  for (const auto& more : {statistics::remarks_on(trace), messages}) {
    run.messages.insert(run.messages.end(), more.begin(), more.end());
  }
  Attempts attempts;
  output.print_with(attempts, [&](Output::Format format, std::ostream& out) {
    if (format == Output::Format::json) {
      render::write_trace_json(view, run, out);
    } else if (format == Output::Format::csv) {
      std::ranges::copy(render::write_trace_csv(view, out), std::back_inserter(run.messages));
    } else {
      render::write_trace_text(view, out);
      if (is_overview_) render::write_part(render::describe_ranks(run), out);
    }
  });
  for (const store::Message& message : run.messages) output.say(message);
  output.exports().write(view, run, attempts);
  attempts.conclude();
}

}  // namespace kprof::cli
