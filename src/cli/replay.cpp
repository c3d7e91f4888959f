#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <sstream>

#include "analysis/occupancy.h"
#include "base/command.h"
#include "base/toolkit.h"
#include "base/units.h"
#include "capture/rerun.h"
#include "cli/capture.h"
#include "cli/commands.h"
#include "cli/file_names.h"
#include "cli/job.h"
#include "cli/options.h"
#include "diff/formats.h"
#include "launch/private_folder.h"

namespace kprof::cli {
namespace {

using store::Message;
using store::Severity;

constexpr int kFirstWithOwnFeatures = 90;

wire::Dim3 shape_of(const CommandLine& line, const std::string& option, const wire::Dim3& captured) {
  if (!line.has(option)) return captured;
  std::string text = line.last(option);
  std::ranges::replace_if(text, [](char c) { return std::strchr("(),xX", c) != nullptr; }, ' ');
  std::istringstream words(text);
  wire::Dim3 shape = {0, 1, 1};
  std::size_t axis = 0;
  for (std::string word; words >> word; ++axis) {
    const std::uint64_t size = parse_count(word).value_or(0);
    shape[std::min<std::size_t>(axis, 2)] = axis < shape.size() && size <= INT32_MAX ? size : 0;
  }
  if (std::ranges::count(shape, 0) == 0) return shape;
  throw UserError("--" + option + " cannot be '" + line.last(option) + "'",
                  "Give up to three sizes, such as 256 or 16,16.");
}

double tolerance_of(const CommandLine& line, const std::string& option) {
  const auto number = line.has(option) ? parse_decimal(line.last(option)) : 0;
  if (!number)
    throw UserError("--" + option + " cannot be '" + line.last(option) + "'", "Give a number such as 1e-5.");
  return *number;
}

std::string readable(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0)
    throw UserError("cannot read " + path + ": " + std::strerror(errno), "Check its name.");
  return path.starts_with('-') ? "./" + path : path;
}

// The edited code, if there is any.
std::string cubin_of(const CommandLine& line, const wire::Device& device,
                     const launch::PrivateFolder& folder) {
  if (line.has("cubin") && line.has("source"))
    throw UserError("--cubin and --source exclude each other", "Leave one out.");
  if (!line.has("source")) return line.has("cubin") ? readable(line.last("cubin")) : "";
  const int capability = analysis::compute_capability(device);
  const std::string target = std::to_string(capability) + (capability >= kFirstWithOwnFeatures ? "a" : "");
  std::string cubin = folder.file("edited.cubin");
  std::vector<std::string> command = {
      find_toolkit_program("nvcc"), "-cubin", "-lineinfo", "-arch=sm_" + target, "-x", "cu", "-o", cubin,
      readable(line.last("source"))};
  command.insert(command.end(), line.all("nvcc-option").begin(), line.all("nvcc-option").end());
  try {
    if (wait_for(spawn(command, {.output = STDERR_FILENO})) == 0) return cubin;
  } catch (const Fault& fault) {
    throw UserError(fault.what(), "--source needs the CUDA toolkit. Or compile elsewhere, and use --cubin.");
  }
  throw UserError("nvcc could not compile " + line.last("source"),
                  "Mend the errors above. --nvcc-option passes it an option, such as -I or -std=c++20.");
}

Message describe(const capture::Verdict& verdict, const std::string& whose, Severity if_different) {
  if (verdict.differences.empty()) {
    return {Severity::note, "output_matches",
            whose + " output matches the captured one" +
                (verdict.tolerated == 0 ? ", bit for bit"
                                        : ", with " + format_count(verdict.tolerated, "value", "values") +
                                              " only within the tolerance")};
  }
  std::string details;
  for (const std::string& difference : verdict.differences) details += difference + ".\n";
  return {
      if_different, "output_differs", whose + " output differs from the captured one",
      details + "If rounding or the order of atomics explains it, allow for that with --rtol and --atol."};
}

// One profiled run of the launch.
struct Trial {
  store::Report report;
  capture::Verdict verdict;
};

Trial try_out(const CommandLine& line, const capture::Rerun& order, const launch::Outputs& outputs,
              render::Page page) {
  const launch::PrivateFolder folder;
  launch::Job job = job_of(line);
  job.run.command = capture::rerun_command(order, folder.file("exchange"));
  if (page == render::Page::source) job.request.sections.emplace_back(source::kSectionId);
  store::Report report = launch::profile(job, catalog::Catalog::load(line.all("section-folder")), outputs);
  return {std::move(report), capture::read_verdict(folder.file("exchange"))};
}

void add_comparison(const store::Report& captured, const store::Report& edited, render::View& view,
                    render::Document& document) {
  const diff::Side before = diff::Side::of(captured, "the captured launch", {diff::kDuration});
  const diff::Side after = diff::Side::of(edited, "the edited one", {diff::kDuration});
  document = diff::describe(diff::Comparison(before, after, {}, {}), {}, {.all = true});
  const double old_ns = before.groups.empty() ? 0 : before.groups.front().total_ns();
  const double new_ns = after.groups.empty() ? 0 : after.groups.front().total_ns();
  if (old_ns <= 0 || new_ns <= 0) return;
  view.messages.push_back({Severity::note, "time_moved",
                           "the edited launch takes " + render::format_duration(new_ns) +
                               ", and the captured one " + render::format_duration(old_ns) + ": " +
                               format_fixed(old_ns / new_ns, 2) + " times as fast"});
}

}  // namespace

const CommandSpec& replay_command() {
  static const CommandSpec spec = [] {
    constexpr const char* kEdit = "Trying an edit";
    constexpr const char* kCheck = "Checking the output";
    CommandSpec made = {
        R"(Runs a captured launch alone, checks its output and profiles it. This runs the code in the file.

  kprof replay softmax.kcap --set full
  kprof replay softmax.kcap --source faster.cu --block 128 --rtol 1e-5

Usage: kprof replay FILE.kcap [options]
)",
        {{kEdit, "cubin", 0, "FILE", "A cubin, fatbin or PTX with the edited kernel"},
         {kEdit, "source", 0, "FILE", "Its CUDA source, for nvcc"},
         {kEdit, "nvcc-option", 0, "OPTION", "Passed to nvcc; repeatable"},
         {kEdit, "grid", 0, "X,Y,Z", "Another grid"},
         {kEdit, "block", 0, "X,Y,Z", "Another block"},
         {kCheck, "rtol", 0, "NUMBER", "The relative difference that a floating-point value may have"},
         {kCheck, "atol", 0, "NUMBER", "The absolute one"},
         {kCheck, "as", 0, "TYPE", "The type of every buffer, where the signature does not give it"}},
        CommandSpec::Operands::anywhere};
    borrow_options(made, "What to measure",
                   {"section", "set", "metrics", "section-folder", "calibration", "replay-mode", "window",
                    "cache-control", "clock-control", "wait-limit", "snapshot-budget"});
    borrow_options(made, "Output",
                   {"csv", "json", "diagnostics", "page", "print-source", "print-units", "print-summary",
                    "print-kernel-base", "print-metric-name", "print-details", "log-file", "html", "xlsx",
                    "sarif", "export", "force-overwrite", "import-source", "source-folders", "save-stream"});
    return made;
  }();
  return spec;
}

int run_replay(const CommandLine& line) {
  const std::string path = capture_path_of("replay", line);
  refuse_to_overwrite(line, path);
  Output output(line);
  const capture::File file(path);
  const wire::Launch& launch = file.capture.launch;
  const launch::PrivateFolder folder;
  const capture::Rerun captured{path,
                                "",
                                launch.grid,
                                launch.block,
                                line.has("as") ? capture::element_type(line.last("as")).name : "",
                                {tolerance_of(line, "rtol"), tolerance_of(line, "atol")}};
  capture::Rerun edited = captured;
  edited.grid = shape_of(line, "grid", launch.grid);
  edited.block = shape_of(line, "block", launch.block);
  edited.cubin = cubin_of(line, file.capture.device, folder);
  const bool is_edited = !edited.cubin.empty() || line.has("grid") || line.has("block");

  const Trial trial = try_out(line, edited, outputs_of(line, output), output.page());
  render::View view(trial.report, {}, output.page());
  render::Document comparison;
  if (is_edited) {
    const Trial first = try_out(line, captured, {}, output.page());
    if (!first.verdict.differences.empty()) {
      view.messages.push_back(describe(first.verdict, "even with no edit, the", Severity::warning));
    }
    add_comparison(first.report, trial.report, view, comparison);
  }
  view.messages.push_back(
      describe(trial.verdict, is_edited ? "the edited launch's" : "the", Severity::error));
  output.print(view, comparison);
  return trial.verdict.differences.empty() ? status_of(trial.report) : kExitFailure;
}

}  // namespace kprof::cli
