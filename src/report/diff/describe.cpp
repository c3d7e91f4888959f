#include <algorithm>
#include <cmath>

#include "common/base/units.h"
#include "report/diff/conditions.h"
#include "report/diff/formats.h"
#include "report/render/words.h"

namespace kprof::diff {
namespace {

using render::Cell;
using render::Document;
using render::Tone;
using Cells = std::vector<Cell>;

Cell number(std::string text, Tone tone = Tone::plain) { return {std::move(text), Cell::Kind::number, tone}; }
Cell name(std::string text) { return {std::move(text), Cell::Kind::code}; }

// Both values of a change get the unit that suits the larger.
Cell quantity(double value, const std::string& unit, const Change& change) {
  if (std::isnan(value)) return number("n/a");
  const ScaledUnit scaled =
      scale_unit(unit, std::fmax(std::abs(change.old_median), std::abs(change.new_median)));
  value /= scaled.divisor;
  const int decimals = value == std::floor(value) && scaled.divisor == 1 ? 0
                       : std::abs(value) < 0.005                         ? 5
                                                                         : 2;
  return number(format_fixed(value, decimals) + (scaled.unit.empty() ? "" : " " + scaled.unit));
}

std::string signed_percent(double percent) {
  if (std::isnan(percent)) return "";
  if (std::isinf(percent)) return "from 0";
  return (percent > 0 ? "+" : "") + format_fixed(percent, 1) + "%";
}

std::string noise_text(const Change& change) {
  if (!change.noise || *change.noise == 0 || change.old_median == 0) return "";
  return format_fixed(100 * *change.noise / std::abs(change.old_median), 1) + "%";
}

void add_change(const Change& change, const std::string& unit, Tone tone, Cells& row) {
  row.insert(row.end(),
             {quantity(change.old_median, unit, change), quantity(change.new_median, unit, change),
              number(signed_percent(change.percent()), tone), number(noise_text(change), Tone::faint)});
}

Tone tone_of_time(const Change& time) {
  return !time.stands_out() ? Tone::faint : time.difference() > 0 ? Tone::bad : Tone::good;
}

void add_time(const Change& time, Cells& row) {
  add_change(time, "ns", tone_of_time(time), row);
  const std::string direction = time.difference() > 0 ? "slower" : "faster";
  const std::string verdict = time.verdict == Verdict::untested  ? direction + " (one launch)"
                              : time.verdict == Verdict::changed ? direction
                                                                 : name_of(time.verdict);
  row.push_back({verdict, Cell::Kind::text, tone_of_time(time)});
}

std::string either(const std::string& before, const std::string& after) {
  return before == after ? before : before + " -> " + after;
}

// Without the dimensions that are 1.
std::string compact(const store::Dim3& shape) {
  std::string text = std::to_string(shape[0]);
  if (shape[1] != 1 || shape[2] != 1) text += "x" + std::to_string(shape[1]);
  return shape[2] != 1 ? text + "x" + std::to_string(shape[2]) : text;
}

std::string shape_of(const Group& group) { return compact(group.grid) + ", " + compact(group.block); }

Cells identify(const Group& before, const Group& after) {
  return {name(either(before.kernel.short_name, after.kernel.short_name)),
          {either(shape_of(before), shape_of(after))},
          number(either(std::to_string(before.launches), std::to_string(after.launches)))};
}

Cells lone_row(const Group& group, bool is_new) {
  Cells row = identify(group, group);
  const std::vector<double>* times = group.find(kDuration);
  const double time = times != nullptr ? median(*times) : NAN;
  const Cell cell = quantity(time, "ns", {time, time});
  row.insert(row.end(),
             {is_new ? Cell{} : cell, is_new ? cell : Cell{}, {}, {}, {is_new ? "added" : "removed"}});
  return row;
}

Document::Part overview(const Comparison& comparison) {
  Document::Part part{.heading = {"Duration of a launch (median)"}};
  part.rows.push_back({{"Kernel"},
                       {"Grid, block"},
                       number("Launches"),
                       number("Old"),
                       number("New"),
                       number("Change"),
                       number("Noise"),
                       {"Verdict"}});
  for (const Pair& pair : comparison.pairs) {
    Cells& row = part.rows.emplace_back(identify(*pair.before, *pair.after));
    if (const MetricChange* time = pair.find(kDuration)) {
      add_time(time->change, row);
    } else {
      row.insert(row.end(), {{}, {}, {}, {}, {"no duration"}});
    }
    if (pair.how == Matched::order) row.back().text += ", paired by order";
  }
  for (const Group* group : comparison.removed) part.rows.push_back(lone_row(*group, false));
  for (const Group* group : comparison.added) part.rows.push_back(lone_row(*group, true));
  if (comparison.total)
    add_time(*comparison.total, part.rows.emplace_back(Cells{{"All launches together"}, {}, {}}));
  return part;
}

Cells metric_row(const Comparison& comparison, const MetricChange& entry, bool is_cause) {
  const store::Metric& metric = *comparison.metric(entry.name);
  Cells row = {{metric.label}};
  row.front().hint = entry.name + ": " + metric.description;
  const Tone tone = entry.change.stands_out() ? Tone::plain : Tone::faint;
  add_change(entry.change, metric.unit, entry.name == kDuration ? tone_of_time(entry.change) : tone, row);
  row.push_back({is_cause && entry.work_percent           ? "work " + signed_percent(*entry.work_percent)
                 : entry.change.verdict == Verdict::noise ? "noise"
                                                          : ""});
  return row;
}

// No rows if there is nothing to say.
Document::Part details(const Comparison& comparison, const Pair& pair, const Detail& detail) {
  const Cells title = identify(*pair.before, *pair.after);
  Document::Part part{.heading = name(title[0].text + "  <<<" + title[1].text + ">>>")};
  const MetricChange* time = pair.find(kDuration);
  const bool moved = time == nullptr || time->change.stands_out();
  const auto is_fixed = [&](const std::string& cause) {
    return nature_of(*comparison.metric(cause)) == Nature::fixed;
  };
  const bool explained = (moved && time != nullptr) || (moved && !pair.causes.empty()) ||
                         !pair.texts.empty() || std::ranges::any_of(pair.causes, is_fixed);
  if (!explained && !detail.all && detail.metrics.empty()) return part;

  part.rows.push_back({{"Metric"}, number("Old"), number("New"), number("Change"), number("Noise"), {}});
  std::set<std::string> shown;
  const auto show = [&](const std::string& metric, bool is_cause) {
    const MetricChange* entry = pair.find(metric);
    if (entry != nullptr && shown.insert(metric).second)
      part.rows.push_back(metric_row(comparison, *entry, is_cause));
  };
  show(kDuration, false);
  for (const std::string& cause : pair.causes) show(cause, true);
  for (const TextChange& text : pair.texts) {
    part.rows.push_back(
        {{comparison.metric(text.name)->label}, number(text.before), number(text.after), {}, {}, {}});
  }
  if (part.rows.size() == 2 && time != nullptr && moved) {
    part.notes.emplace_back(
        "No metric in both reports accounts for this. Profile with --set detailed for more.");
  }
  for (const std::string& metric : detail.metrics) show(metric, false);
  if (!detail.all) return part;
  part.folded_from = part.rows.size();
  for (const MetricChange& entry : pair.metrics) show(entry.name, false);
  return part;
}

Document::Part gate_part(const GateResult& result) {
  const bool failed = result.failed();
  Document::Part part{.heading = {(failed ? "FAILED: " : "Passed: ") + result.gate.text + " (" +
                                      std::to_string(result.checked) + " checked)",
                                  Cell::Kind::text, failed ? Tone::bad : Tone::good}};
  if (result.breaches.empty()) return part;
  part.rows.push_back(
      {{"Kernel"}, {"Grid, block"}, number("Old"), number("New"), number("Change"), number("Noise"), {}});
  for (const Breach& breach : result.breaches) {
    Cells row = breach.group != nullptr
                    ? Cells{name(breach.group->kernel.short_name), {shape_of(*breach.group)}}
                    : Cells{{"All launches together"}, {}};
    const bool excused = breach.kind == Breach::Kind::within_noise;
    add_change(breach.change, result.unit, excused ? Tone::faint : Tone::bad, row);
    row.push_back({excused                                 ? "within the noise, so it passes"
                   : breach.kind == Breach::Kind::no_value ? "the new report has no value"
                                                           : ""});
    part.rows.push_back(std::move(row));
  }
  return part;
}

std::string describe_side(const char* which, const Side& side) {
  std::size_t launches = 0;
  for (const Group& group : side.groups) launches += group.launches;
  return which + side.path + ", " + format_count(launches, "launch", "launches") + " on " +
         describe_gpus(side) + ", " + side.run.started;
}

}  // namespace

Document describe(const Comparison& comparison, const std::vector<GateResult>& gates, const Detail& detail) {
  Document document{"kprof diff"};
  document.parts.push_back(
      {.notes = {describe_side("Old: ", comparison.before), describe_side("New: ", comparison.after)}});
  for (const store::Message& message : comparison.messages) {
    document.parts.back().notes.push_back(
        (message.severity == store::Severity::note ? "Note: " : "Warning: ") + message.text + ". " +
        message.way_out);
  }
  document.parts.push_back(overview(comparison));
  for (const GateResult& result : gates) document.parts.push_back(gate_part(result));
  for (const Pair& pair : comparison.pairs) {
    Document::Part part = details(comparison, pair, detail);
    if (!part.rows.empty()) document.parts.push_back(std::move(part));
  }
  return document;
}

}  // namespace kprof::diff
