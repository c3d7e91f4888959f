#include <filesystem>
#include <ranges>
#include <set>

#include "common/base/units.h"
#include "report/render/advice.h"
#include "report/render/summary.h"

namespace kprof::render {
namespace {

using query::RankedKernel;
using query::Ranking;

constexpr std::size_t kLongestName = 66;
constexpr std::size_t kLongestPlace = 116;
constexpr std::size_t kMostGroups = 3;      // of each sort
constexpr std::ptrdiff_t kMostModules = 2;  // the innermost
constexpr std::size_t kWidth = 104;
constexpr const char* kBlank = "-";

Cell number(const std::string& text) { return {text, Cell::Kind::number}; }
std::string time(double ns) { return format_scaled(ns, "ns", 1); }
std::string percent(double part, double whole, int decimals = 0) {
  return format_fixed(percent_of(part, whole), decimals) + "%";
}

// "aten::mm 2x3, 3x4" for "aten::mm, sizes = [[2, 3], [3, 4], []]"
std::string briefly(const std::string& whole) {
  constexpr std::string_view kSizes = ", sizes = [";
  const std::size_t start = whole.find(kSizes);
  if (start == std::string::npos) return whole;
  std::vector<std::string> shapes;
  for (std::string shape : split(whole.substr(start + kSizes.size()), ']')) {
    shape.erase(0, shape.find_first_not_of(", ["));
    std::erase(shape, ' ');
    std::ranges::replace(shape, ',', 'x');
    if (!shape.empty()) shapes.push_back(std::move(shape));
  }
  return trimmed(whole.substr(0, start) + " " + joined(shapes, ", "));
}

// "train.py:12 in step, Block/Linear, aten::mm 2x3, 3x4"
std::string place_of(const RankedKernel& kernel) {
  std::string text;
  if (const auto& line = kernel.line) {
    const std::string function = line->function.substr(0, line->function.find('('));
    const std::string file = std::filesystem::path(line->file).filename();
    text = file.empty() ? "in " + function : fmt::format("{}:{} in {}", file, line->line, function);
  }
  std::vector<std::string> modules = kernel.modules;
  if (modules.size() > kMostModules) modules.erase(modules.begin(), modules.end() - kMostModules);
  for (const std::string& part : {joined(modules, "/"), briefly(kernel.operator_name)})
    text += (text.empty() || part.empty() ? "" : ", ") + part;
  const bool has_others = !text.empty() && percent_of(kernel.line_ns, kernel.total_ns) < 99;
  return has_others ? "(" + percent(kernel.line_ns, kernel.total_ns) + " of it) " + text : text;
}

// A column that is worth having: the bandwidth, and what the kernels are sorted by.
std::vector<const query::Figure*> figures_of(const View& view, const RankedKernel& kernel) {
  std::vector figures = {kernel.figure("dram_bandwidth"), kernel.figure(view.order().metric)};
  if (figures[0] == figures[1]) figures.pop_back();
  std::erase(figures, nullptr);
  return figures;
}

std::string text_of(const query::Figure& figure) {
  if (!figure.value) return kBlank;
  const double divisor = figure.unit == "byte/s" ? 1e9 : 1;
  const int decimals = figure.unit == "byte/s" ? 0 : 1;
  return format_fixed(*figure.value / divisor, decimals) +
         (figure.error ? " ±" + format_fixed(*figure.error / divisor, decimals) : "");
}

std::vector<Cell> header_of(const View& view, const Ranking& ranking) {
  std::vector<Cell> header = {
      number("Share"), number("Launches"), number("Mean"), {"Bound by"}, number("Of roof")};
  for (const query::Figure* figure : figures_of(view, ranking.kernels.front())) {
    const std::string unit = figure->unit == "byte/s" ? "GB/s" : figure->unit;
    header.push_back(
        number(figure->name == "dram_bandwidth" ? "DRAM GB/s" : trimmed(figure->name + " " + unit)));
  }
  header.push_back({"Kernel"});
  return header;
}

std::vector<Cell> row_of(const View& view, const Ranking& ranking, const RankedKernel& kernel) {
  const auto& verdict = kernel.verdict;
  const bool has_roof = verdict && verdict->percent_of_roof;
  std::vector<Cell> row = {
      number(percent(kernel.total_ns, ranking.kernel_ns, 1)),
      number(std::to_string(kernel.launches)),
      number(time(kernel.total_ns / static_cast<double>(kernel.launches))),
      {verdict ? name_of(verdict->bound) + std::string(kernel.is_uneven ? "?" : "") : kBlank},
      number(has_roof ? (ranking.is_sampled ? "~" : "") + format_fixed(*verdict->percent_of_roof, 0) + "%"
                      : kBlank)};
  for (const query::Figure* figure : figures_of(view, kernel)) row.push_back(number(text_of(*figure)));
  const names::KernelName& name = view.report().kernels.at(kernel.kernel);
  row.push_back(
      {query::shortened(name.short_name, kLongestName), Cell::Kind::code, Tone::plain, name.demangled});
  return row;
}

std::string title_of(const View& view, const Ranking& ranking) {
  const std::string& metric = view.order().metric;
  return fmt::format("Top {} of {}{}, with their shares of the {} that kernels ran", ranking.kernels.size(),
                     format_count(ranking.kernel_count, "kernel", "kernels"),
                     metric == "time" ? "" : " by " + metric, time(ranking.kernel_ns));
}

std::string note_of(const store::Absence& blank) { return std::string(kBlank) + " " + blank.explanation; }

std::vector<std::string> legend_of(const Ranking& ranking) {
  std::set<std::string> notes;
  for (const RankedKernel& kernel : ranking.kernels) {
    if (!kernel.why_blank.reason.empty()) notes.insert(note_of(kernel.why_blank));
    if (kernel.is_uneven)
      notes.insert("? launches of one shape differ widely in time, and not all were measured");
    if (ranking.is_sampled && kernel.why_blank.reason.empty())
      notes.insert("~ sampled in the program's own run; ± estimates the error");
  }
  return {notes.rbegin(), notes.rend()};
}

Document::Part describe_kernels(const View& view, const Ranking& ranking) {
  Document::Part part{{title_of(view, ranking)}, {header_of(view, ranking)}};
  for (const RankedKernel& kernel : ranking.kernels) {
    part.rows.push_back(row_of(view, ranking, kernel));
    if (const std::string place = place_of(kernel); !place.empty())
      part.rows.emplace_back(part.rows.front().size()).back() = {query::shortened(place, kLongestPlace),
                                                                 Cell::Kind::text, Tone::faint};
  }
  part.notes = legend_of(ranking);
  return part;
}

// Of all kernels, and of the longest ranges and operators.
Document::Part describe_totals(const Ranking& ranking) {
  const bool by_step = ranking.steps > 0 && ranking.gpu_time->processes == 1;
  const double steps = by_step ? static_cast<double>(ranking.steps) : 1;
  const bool has_figures = ranking.all->measured_ns > 0;
  Document::Part part{{by_step ? "Totals in a step, on average" : "Totals"},
                      {{number("Share"), number("Launches"), number("Kernels ran")}}};
  if (has_figures)
    part.rows.front().insert(part.rows.front().end(),
                             {number("DRAM GB/s"), number("Tensor %"), number("Issue %")});
  part.rows.front().push_back({"Of"});
  std::set<std::string> notes;
  const auto add = [&](const query::LaunchTotals& totals, const std::string& name) {
    std::vector<Cell>& row = part.rows.emplace_back();
    row = {number(percent(totals.total_ns, ranking.kernel_ns, 1)),
           number(format_fixed(static_cast<double>(totals.launches) / steps, by_step ? 1 : 0)),
           number(time(totals.total_ns / steps))};
    if (has_figures) {
      for (const char* figure : {"dram_bandwidth", "tensor_load", "issue_load"})
        row.push_back(number(text_of(*totals.figure(figure))));
      if (!totals.why_blank.reason.empty()) notes.insert(note_of(totals.why_blank));
    }
    row.push_back({query::shortened(name, kLongestName)});
    if (totals.why_blank.reason.empty() && percent_of(totals.measured_ns, totals.total_ns) < 95)
      row.back().text += " (" + percent(totals.measured_ns, totals.total_ns) + " of it sampled)";
  };
  add(*ranking.all, "all kernels");
  for (const auto& range : ranking.ranges | std::views::take(kMostGroups)) add(range, "range " + range.name);
  for (const auto& group : ranking.operators | std::views::take(kMostGroups)) add(group, briefly(group.name));
  for (const std::string& given : legend_of(ranking)) notes.erase(given);
  part.notes = {notes.begin(), notes.end()};
  return part;
}

Document::Part describe_extent(const View& view, const Ranking& ranking) {
  Document::Part part{{!ranking.has_loop ? "Summary" : "Summary of the steady state"}};
  std::string& heading = part.heading.text;
  if (ranking.steps > 0) heading += ": " + format_count(ranking.steps, "step", "steps");
  if (const auto& gpu = ranking.gpu_time) {
    if (ranking.steps > 0) heading += " of " + time(gpu->step);
    heading += fmt::format(", from {:.3f} s to {:.3f} s", static_cast<double>(gpu->from) / 1e9,
                           static_cast<double>(gpu->to) / 1e9);
    const auto share = [&](double ns) { return percent(ns, gpu->total()); };
    part.notes = {
        fmt::format("  The GPU was busy {} of the time: {} with kernels and {} with only copies.",
                    share(gpu->kernels + gpu->copies), share(gpu->kernels), share(gpu->copies)),
        fmt::format(
            "  It waited {} for launches, {} in pauses of 1 ms or more, and {} between queued kernels.",
            share(gpu->unlaunched), share(gpu->pauses), share(gpu->queued))};
    for (const std::string& line : wrapped(describe(ranking.idle), kWidth)) part.notes.push_back("  " + line);
    if (view.trace()->events.filter.hides_work())
      part.notes.emplace_back(
          "  That counts work of every name and stream; the tables have only what is selected.");
    if (gpu->processes > 1)
      part.notes.emplace_back(
          "  Each process counts alone: a GPU that they share may run one's work while it waits for "
          "another's.");
    if (percent_of(gpu->in_graph_calls, gpu->total()) >= 0.5)
      part.notes.push_back("  It waited " + share(gpu->in_graph_calls) +
                           " while graphs were being launched, which tracing slows.");
  }
  if (ranking.set_up_launches > 0) {
    part.notes.push_back(
        fmt::format("  Left out as set-up and ending: {} of {}{}.{}",
                    format_count(ranking.set_up_launches, "launch", "launches"), time(ranking.set_up_ns),
                    ranking.tuning_ns > 0 ? ", " + time(ranking.tuning_ns) + " of it autotuning" : "",
                    view.has_profile() ? " -k regex:. ranks all." : " --time 0: ranks all."));
  }
  if (ranking.untimed_launches > 0)
    part.notes.push_back("  Left out for lack of a duration: " +
                         format_count(ranking.untimed_launches, "launch", "launches") + ".");
  return part;
}

Document::Part describe_actions(const Ranking& ranking) {
  Document::Part part{{ranking.gpu_time
                           ? "Most worth doing, by the share of the time that it is about"
                           : "Most worth doing, by the share of the kernels' time that it is about"}};
  for (const query::Action& action : ranking.actions) {
    const double whole = ranking.gpu_time ? ranking.gpu_time->total() : ranking.kernel_ns;
    part.notes.push_back(
        fmt::format("  {:>4}  {}.{}", percent(action.share_ns, whole), action.text,
                    action.saved_ns ? " At most " + percent(*action.saved_ns, whole) + " could go." : ""));
    for (const std::string& line : wrapped(action.advice, kWidth)) part.notes.push_back("        " + line);
  }
  return part;
}

}  // namespace

Document describe_summary(const View& view, const Ranking& ranking) {
  if (ranking.kernels.empty()) {
    Document::Part part = describe_extent(view, ranking);
    part.notes.emplace_back(ranking.untimed_launches > 0 ? "  Add --section speed-of-light to rank them."
                                                         : "  There is no kernel to rank.");
    return {"Summary", {part}};
  }
  Document summary{"Summary", {describe_extent(view, ranking), describe_kernels(view, ranking)}};
  if (ranking.all && (ranking.all->measured_ns > 0 || !ranking.ranges.empty() || !ranking.operators.empty()))
    summary.parts.push_back(describe_totals(ranking));
  if (!ranking.actions.empty()) summary.parts.push_back(describe_actions(ranking));
  if (!ranking.command.empty())
    summary.parts.push_back(
        {.heading = {"To see why, and on which line of each kernel"}, .notes = {"  " + ranking.command}});
  return summary;
}

}  // namespace kprof::render
