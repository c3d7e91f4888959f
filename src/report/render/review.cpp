// Advice for editors and code review.

#include <algorithm>
#include <filesystem>
#include <ostream>

#include "report/query/kernel_totals.h"
#include "report/render/advice.h"
#include "report/render/formats.h"
#include "report/render/json_values.h"

namespace kprof::render {
namespace {

std::vector<RankedFinding> worth_fixing(const AdviceView& advice) {
  std::vector<RankedFinding> findings = advice.ranked();
  std::erase_if(findings, [](const RankedFinding& finding) { return !finding.total.worth_fixing(); });
  return findings;
}

std::string message_of(const View& view, const AdviceView& advice, const RankedFinding& finding) {
  const store::Finding& total = finding.total;
  return view.report().kernels.at(finding.kernel).short_name + ": " + advice.rule(total).title + " (" +
         describe_gain(finding) + "). " + total.evidence + " " + total.change;
}

std::string uri_of(const std::string& file) {
  std::error_code ignored;
  const std::filesystem::path path(file);
  const std::string below = path.lexically_relative(std::filesystem::current_path(ignored)).string();
  const bool is_outside = path.is_absolute() && (below.empty() || below.starts_with(".."));
  std::string uri = is_outside ? "file://" : "";
  for (const char c : is_outside || path.is_relative() ? file : below) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = (byte < 0x80 && std::isalnum(byte) != 0) ||
                       std::string_view("/-._~").find(c) != std::string_view::npos;
    uri += plain ? std::string(1, c) : fmt::format("%{:02x}", byte);
  }
  return uri;
}

// Brackets would make a link, and braces a placeholder.
std::string sarif_text(const std::string& text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '[' || c == ']') escaped += '\\';
    escaped.append(c == '{' || c == '}' ? 2 : 1, c);
  }
  return escaped;
}

struct Place {
  std::string file;
  std::uint32_t line = 1;
  std::string remark;  // what it is, if not the finding's own line
};

// The Python script that ran, or else the program.
std::string program_of(const store::Process& process) {
  const auto script =
      std::ranges::find_if(process.command, [](const std::string& word) { return word.ends_with(".py"); });
  return script != process.command.end() ? *script
         : process.command.empty()       ? process.name
                                         : process.command.front();
}

// GitHub refuses a whole log if one result has no file and line, so each gets the nearest that is known.
Place place_of(const View& view, const RankedFinding& finding) {
  if (const auto& line = finding.total.line; line && line->number > 0) return {line->file, line->number};
  const store::Report& report = view.report();
  const store::Id launch = finding.total.launch;
  const auto frame = query::users_frame(view.origins().stack(view.origins().of_launch(launch).stack),
                                        report.kernels.at(finding.kernel));
  if (frame && !frame->file.empty() && frame->line > 0)
    return {frame->file, frame->line, " This line launches the kernel."};
  return {std::filesystem::path(program_of(report.process_of(report.launch(launch)))).lexically_normal(), 1,
          " No line is known: --call-stack finds the one that launches the kernel."};
}

Json location_of(const names::KernelName& kernel, const Place& place) {
  Json location;
  location["logicalLocations"].push_back(
      {{"name", kernel.function}, {"fullyQualifiedName", kernel.demangled}, {"kind", "function"}});
  location["physicalLocation"] = {{"artifactLocation", {{"uri", uri_of(place.file)}}},
                                  {"region", {{"startLine", place.line}}}};
  return location;
}

Json invocation_with(const store::Message& note) {
  const Json notification = {{"level", name_of(note.severity)},
                             {"message", {{"text", sarif_text(note.text + " " + note.way_out)}}}};
  return {{"executionSuccessful", true}, {"toolExecutionNotifications", Json::array({notification})}};
}

}  // namespace

void write_diagnostics(const View& view, std::ostream& out) {
  const AdviceView advice(view);
  for (const RankedFinding& finding : worth_fixing(advice)) {
    const auto& line = finding.total.line;
    out << printable((line ? line->file + ":" + std::to_string(line->number) : "kprof") + ": warning: " +
                     message_of(view, advice, finding) + " [" + advice.rule(finding.total).name + "]")
        << '\n';
  }
  if (const auto note = autotuning_note(advice))
    out << "kprof: note: " << note->text << ' ' << note->way_out << " [" << note->code << "]\n";
}

void write_sarif(const View& view, std::ostream& out) {
  const AdviceView advice(view);
  Json rules = Json::array();
  Json results = Json::array();
  std::map<store::Id, std::size_t> listed;
  for (const RankedFinding& finding : worth_fixing(advice)) {
    const store::Rule& rule = advice.rule(finding.total);
    const auto [entry, added] = listed.try_emplace(finding.total.rule, rules.size());
    if (added) {
      rules.push_back({{"id", rule.name}, {"shortDescription", {{"text", sarif_text(rule.title)}}}});
      if (!finding.total.link.empty()) rules.back()["helpUri"] = finding.total.link;
    }
    const Place place = place_of(view, finding);
    results.push_back(
        {{"ruleId", rule.name},
         {"ruleIndex", entry->second},
         {"level", "warning"},
         {"message", {{"text", sarif_text(message_of(view, advice, finding) + place.remark)}}},
         {"locations", Json::array({location_of(view.report().kernels.at(finding.kernel), place)})},
         {"properties", {{"savedNanoseconds", finding.total.saved_ns.value_or(0)}}}});
  }
  const Json driver = {{"name", "kprof"}, {"version", view.report().run.kprof_version}, {"rules", rules}};
  Json run = {{"tool", {{"driver", driver}}}, {"results", results}};
  if (const auto note = autotuning_note(advice)) run["invocations"].push_back(invocation_with(*note));
  const Json log = {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                    {"version", "2.1.0"},
                    {"runs", Json::array({run})}};
  out << dump(log, 1) << '\n';
}

}  // namespace kprof::render
