#include "cli/diff.h"

#include <algorithm>
#include <iostream>
#include <optional>

#include "cli/attempts.h"
#include "cli/commands.h"
#include "cli/destination.h"
#include "cli/file_names.h"
#include "cli/options.h"
#include "diff/formats.h"
#include "render/words.h"

namespace kprof::cli {
namespace {

void require_metrics(const diff::Comparison& comparison, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (comparison.before.metrics.contains(name) && comparison.after.metrics.contains(name)) continue;
    throw UserError("the metric " + name + " is not in both reports",
                    "--all shows those that are. To measure it, profile again with it in --metrics.");
  }
}

}  // namespace

const CommandSpec& diff_command() {
  constexpr const char* kCompare = "What to compare";
  constexpr const char* kOutput = "Output";
  static const CommandSpec spec = {
      R"(Compares two reports: which kernels got slower or faster, and which metrics explain it.

  kprof diff old.kprof new.kprof
  kprof diff old.kprof new.kprof --pair gemm_v1=gemm_v2 --html diff.html
  kprof diff main.kprof branch.kprof --fail-if 'duration > +5%' --markdown

Usage: kprof diff OLD NEW [options]
)",
      {{kCompare, "kernel-name", 'k', "NAME", "A function name, or regex:PATTERN; repeatable"},
       {kCompare, "kernel-name-base", 0, "function|demangled|mangled",
        "The form of the name that -k compares"},
       {kCompare, "pair", 0, "OLD=NEW", "The two names of a renamed kernel; repeatable"},
       {kCompare, "fail-if", 0, "CONDITION", "Exit with 1 if it holds for any kernel; repeatable"},
       {kOutput, "metrics", 0, "A,B", "Show these for every kernel"},
       {kOutput, "all", 0, nullptr, "Show every metric of every kernel"},
       {kOutput, "json", 0, nullptr, "Write JSON"},
       {kOutput, "markdown", 0, nullptr, "Write Markdown"},
       {kOutput, "log-file", 0, "FILE", "Write there in place of standard output"},
       {kOutput, "html", 0, "FILE", "Also write a page"}},
      CommandSpec::Operands::anywhere};
  return spec;
}

int run_diff(const CommandLine& line) {
  if (line.operands().size() != 2) {
    throw UserError("kprof diff needs two reports, and was given " + std::to_string(line.operands().size()),
                    "Write kprof diff OLD NEW. To profile a program called diff, write kprof -- diff");
  }
  if (line.has("json") && line.has("markdown"))
    throw UserError("--json and --markdown exclude each other", "Leave one of them out.");
  const std::vector<std::string> paths = {find_report(line.operands()[0]), find_report(line.operands()[1])};
  for (const std::string& path : paths) refuse_to_overwrite(line, path);
  const Destination destination(line.last("log-file"));
  std::optional<Destination> page;
  if (line.has("html")) page.emplace(line.last("html"));

  const diff::Detail detail{line.has("all"), line.list("metrics")};
  std::set<std::string> named(detail.metrics.begin(), detail.metrics.end());
  std::vector<diff::Gate> gates;
  for (const std::string& text : line.all("fail-if"))
    named.insert(gates.emplace_back(diff::Gate::parse(text)).metric);
  const diff::Side before = diff::Side::read(paths[0], named);
  const diff::Side after = diff::Side::read(paths[1], named);
  const diff::Comparison comparison(before, after, line.all("pair"), kernels_of(line));
  require_metrics(comparison, detail.metrics);
  std::vector<diff::GateResult> results;
  results.reserve(gates.size());
  for (const diff::Gate& gate : gates) results.push_back(diff::check(gate, comparison));

  const auto write_results = [&](std::ostream& out) {
    if (line.has("json")) {
      diff::write_json(comparison, results, out);
    } else if (line.has("markdown")) {
      render::write_markdown(diff::describe(comparison, results, detail), out);
    } else {
      render::write_text(diff::describe(comparison, results, detail), destination.takes_colour(), out);
    }
  };
  const auto write_page = [&](std::ostream& out) {
    render::write_html(diff::describe(comparison, results, {true, detail.metrics}), out);
  };
  Attempts attempts;
  attempts.make([&] { destination.write(write_results); });
  if (page) attempts.make([&] { page->write(write_page); });
  // A CI log should say why the step failed, wherever the results went.
  for (const diff::GateResult& result : results) {
    if (!result.failed()) continue;
    std::cerr << render::format_message({store::Severity::error, "", "failed: " + result.gate.text},
                                        render::MessageStyle::plain);
  }
  attempts.conclude();
  return std::ranges::any_of(results, &diff::GateResult::failed) ? kExitFailure : 0;
}

}  // namespace kprof::cli
