#include "cli/run_command.h"

#include <sys/resource.h>

#include <algorithm>
#include <array>

#include "common/base/command.h"

namespace kprof::cli {
namespace {

constexpr std::array kTraceOnly = {"stats", "perfetto", "folded", "folded-python",
                                   "name",  "stream",   "pid",    "time"};
constexpr std::array kProfileOnly = {
    "section",          "set",           "metrics", "launch-skip",
    "launch-count",     "print-summary", "sarif",   "diagnostics",
    "kernel-id",        "filter-mode",   "devices", "launch-skip-before-match",
    "print-nvtx-rename"};
constexpr std::array kSelecting = {"kernel-name",
                                   "kernel-id",
                                   "devices",
                                   "nvtx-include",
                                   "nvtx-exclude",
                                   "launch-skip",
                                   "launch-count",
                                   "filter-mode",
                                   "name",
                                   "stream",
                                   "pid",
                                   "time",
                                   "launch-skip-before-match"};

// The options that act on this machine.
constexpr std::array<std::string_view, 21> kLocal = {
    "remote-copy", "folded",       "folded-python", "config-file",     "config-file-path",
    "remote",      "remote-kprof", "export",        "force-overwrite", "log-file",
    "no-output",   "csv",          "json",          "diagnostics",     "html",
    "xlsx",        "sarif",        "perfetto",      "stats",           "top",
    "sort"};

// A shell tells a death by signal from an exit, and stops a script for Ctrl-C only on the first.
int die_of(int number) {
  const rlimit no_core{};  // the application's core file is the one that matters
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(number, SIG_DFL);
  const sigset_t only = signal_set({number});
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(number);
  return 128 + number;  // the first process of a container survives its own signals
}

}  // namespace

void RunCommand::settle() {
  collect::Job& job = request_.job;
  job.run.command = operands_;
  if (job.block_socket && has("remote"))
    throw UserError("--remote is for a whole program, not a block",
                    "Run the script under the kprof command.");
  if (has("remote-copy") && !has("remote"))
    throw UserError("--remote-copy has no host to copy to", "Add --remote HOST.");
  if (!has("remote")) api::leave_other_ranks(job);
  files_.settle();
  job.ranges = {included_ranges_, excluded_ranges_};
  view_.selection.launches.kernels = view_.selection.trace.events.kernels = job.kernels;
  view_.selection.launches.keeps_wholes = true;
  view_.selection.trace.events.ranges = job.ranges;
  if (measures_ranges_) job.settings.unit = wire::Unit::range;
  if (job.settings.per_launch_config && !has("launch-count")) job.settings.launch_count = 1;
  if (output_.style.summary == query::Summary::per_nvtx || view_.selection.names_by_range)
    job.settings.nvtx = true;
  const bool is_text = !output_.csv && !output_.json && !output_.diagnostics;
  if (is_text && !has("print-summary")) output_.style.summary = query::Summary::per_kernel;
  if (!has("page") && (has("top") || has("sort"))) view_.page = query::Page::summary;
  if (view_.page == query::Page::summary && has("stats"))
    throw UserError("--stats excludes the summary, which --top, --sort and --page summary ask for",
                    "Save a report with -o, and print it twice.");
  if (!view_.page && has("stats")) view_.page = query::Page::details;
  output_.style.fits_screen = !has("page") && !has("print-summary") && !view_.selection.names_by_range;
  if (!has("print-units")) output_.style.base_units = output_.csv;
  for (const std::string name : kSelecting) {
    for (const std::string& value : given(name))
      output_.selection.insert(output_.selection.end(), {"--" + name, value});
  }
  output_.only_exports = !import_.empty() && is_text && !has("stats") && !has("log-file") &&
                         (has("html") || has("xlsx") || has("sarif") || has("perfetto") || has("folded") ||
                          has("folded-python"));
}

void RunCommand::require_options_for(bool is_trace) const {
  for (const std::string name : kTraceOnly) {
    if (is_trace || !has(name)) continue;
    throw UserError("--" + name + " is for a trace, not a profile",
                    "Record one with kprof trace -o FILE APP.");
  }
  if (is_trace && view_.page && view_.page != query::Page::details && view_.page != query::Page::summary)
    throw UserError("that --page is for a profile, and this is a trace",
                    "It has the pages details and summary.");
  for (const std::string name : kProfileOnly) {
    if (!is_trace || !has(name)) continue;
    throw UserError("--" + name + " is for a profile, and this is a trace",
                    "Choose its tables with --stats, or profile with kprof APP.");
  }
}

api::RunRequest RunCommand::request_for(Output& output) const {
  api::RunRequest request = request_;
  request.outputs.early = [&output](const store::Message& message) { output.say(message); };
  if (view_.page == query::Page::source && recording_.empty())
    request.job.request.sections.emplace_back(source::kSectionId);
  return request;
}

api::RunResult RunCommand::run_remotely(const std::string& subcommand) const {
  if (has("save-stream"))
    throw UserError("--save-stream and --remote exclude each other", "Save a report with -o.");
  remote::Request request = remote_;
  request.subcommand = subcommand;
  // The source files are there, and the report is read here.
  if (subcommand.empty()) request.words = {"--import-source=yes", "--config-file=off"};
  if (!request.copies.empty()) {
    if (subcommand.empty()) request.words.emplace_back("--source-folders=.");
    if (!operands_.empty() && operands_.front().find('/') != std::string::npos &&
        !operands_.front().starts_with('/'))
      request.copies.push_back(operands_.front());
  }
  for (const OptionInfo& option : options()) {
    if (std::ranges::count(kLocal, option.name) > 0) continue;
    for (const std::string& value : given(option.name))
      request.words.push_back("--" + option.name + (option.value.empty() ? "" : "=" + value));
  }
  request.words.emplace_back("--");
  request.words.insert(request.words.end(), operands_.begin(), operands_.end());
  return api::run_remotely(request, request_.outputs);
}

int RunCommand::conclude(api::RunResult result, Output& output, const render::Document& appendix) const {
  if (result.report) output.print(api::view(*result.report, view_), appendix);
  result.report.reset();
  return result.ending.signal != 0 ? die_of(result.ending.signal) : result.ending.exit_code;
}

}  // namespace kprof::cli
