#include <algorithm>
#include <cmath>
#include <ostream>

#include "common/base/units.h"
#include "common/wire/records.h"
#include "report/render/advice.h"
#include "report/render/formats.h"
#include "report/render/overviews.h"
#include "report/render/source_text.h"
#include "report/render/summary.h"
#include "report/render/trace_formats.h"

namespace kprof::render {
namespace {

constexpr std::size_t kMostKernelsOnScreen = 10;

struct Line {
  std::string label;
  std::string value;
  std::string unit;
  std::string remark;
  bool heading = false;
};

std::string format_number(double value, bool integer) {
  if (integer && value == std::floor(value)) return format_fixed(value, 0);
  // Two decimals would show a small share as none at all.
  return format_fixed(value, value != 0 && std::abs(value) < 0.005 ? 5 : 2);
}

void append(std::string& text, const std::string& separator, const std::string& more) {
  if (!more.empty()) text += (text.empty() ? "" : separator) + more;
}

void fill_numbers(const store::Metric& metric, const query::Spread& spread, const Style& style, Line& line) {
  const ScaledUnit scaled = style.base_units
                                ? ScaledUnit{metric.unit}
                                : scale_unit(metric.unit, spread.median != 0 ? spread.median : spread.max);
  const auto show = [&](double value) {
    return format_number(value / scaled.divisor, metric.integer && scaled.divisor == 1);
  };
  line.value = show(spread.median);
  line.unit = scaled.unit;
  if (show(spread.min) != show(spread.max)) line.remark = show(spread.min) + " to " + show(spread.max);
}

void fill_value(const store::Metric& metric, const query::FoldedValue& value, std::size_t launches,
                const Style& style, Line& line) {
  if (value.present == 0) {
    line.value = "n/a";
    // The block's heading, or a message, has already given these two reasons.
    const bool said = value.absence->reason == "not_measured" || value.absence->reason == "no_counter_access";
    if (!said) line.remark = value.absence->explanation;
    return;
  }
  if (value.numbers) fill_numbers(metric, *value.numbers, style, line);
  for (const std::string& text : value.texts) append(line.value, " or ", text);
  if (value.present < launches) {
    append(line.remark, "  ",
           "(" + std::to_string(value.present) + " of " + std::to_string(launches) + " launches)");
  }
  if (!value.note.empty()) append(line.remark, "  ", "(!) " + value.note);
}

std::vector<Line> table(const View& view, const Fold& fold, const Style& style) {
  const bool several = fold.launches.size() > 1;
  std::vector<Line> lines;
  for (const store::Section& section : view.sections()) {
    lines.push_back({section.title, several ? "Median" : "Value", "Unit", several ? "Range" : "", true});
    for (const store::Row& row : section.rows) {
      const auto value = fold.values.find(row.metric);
      if (value == fold.values.end()) continue;
      lines.push_back({std::string(2 + 2 * row.depth, ' ') + label_of(view, section, row, style)});
      fill_value(view.report().metrics.at(row.metric), value->second, fold.launches.size(), style,
                 lines.back());
    }
    if (lines.back().heading) lines.pop_back();
  }
  return lines;
}

void write_table(const std::vector<Line>& lines, std::ostream& out) {
  // A long text sticks out, so that it does not push every number aside.
  constexpr std::size_t kWidestValue = 24;
  std::size_t labels = 0;
  std::size_t values = 0;
  std::size_t units = 0;
  for (const Line& line : lines) {
    labels = std::max(labels, line.label.size());
    if (line.value.size() <= kWidestValue) values = std::max(values, line.value.size());
    units = std::max(units, line.unit.size());
  }
  const auto gap = [](std::size_t width, const std::string& text) {
    return std::string(2 + width - std::min(width, text.size()), ' ');
  };
  for (const Line& line : lines) {
    std::string text = "  " + line.label + gap(labels, line.label) + gap(values, line.value) + line.value +
                       "  " + line.unit + gap(units, line.unit) + line.remark;
    text.erase(text.find_last_not_of(' ') + 1);
    out << (line.heading ? "\n" : "") << printable(text) << '\n';
  }
}

std::string describe_method(const std::string& method) {
  if (method == "window") return "replayed in a window";
  if (method == "alone") return "replayed alone";
  if (method == "cupti_checkpoint") return "replayed from CUPTI's checkpoint";
  if (method == "application") return "measured by application replay";
  if (method == "application_range") return "measured by application replay, with whatever it waited for";
  if (method == wire::kInGreenContext)
    return "in a green context (percentages of a peak are of the whole GPU)";
  if (method == "timed") return "timed in the application's own run";
  return method;
}

std::string describe_launches(const View& view, const Fold& fold, Summary summary) {
  constexpr std::size_t kListed = 4;
  const std::size_t count = fold.launches.size();
  std::string ids = joined(std::span(fold.launches).first(std::min(count, kListed)), ", ");
  if (count > kListed) ids += ", ...";
  std::string text = count == 1 ? "launch " + ids : std::to_string(count) + " launches (" + ids + ")";
  const store::Report& report = view.report();
  if (report.devices.size() > 1) {
    const store::Device& device = report.devices.at(fold.first.device);
    text += " on " + device.name;
    if (count == 1 || summary == Summary::per_gpu) {
      text += " (device " + std::to_string(device.ordinal) + ", process " +
              std::to_string(report.process_of(fold.first).pid) + ")";
    }
  }
  for (const auto& [method, launches] : fold.methods) {
    text += ", " + (launches == count ? "" : std::to_string(launches) + " ") + describe_method(method);
  }
  return text;
}

void write_origin(const View& view, const Fold& fold, Summary summary, std::ostream& out) {
  constexpr std::size_t kMostFrames = 16;
  const store::Origin origin = view.origins().of_launch(fold.first.id);
  // Otherwise the launches of the fold may lie in different ranges.
  if (summary == Summary::per_nvtx || (fold.launches.size() == 1 && origin.scope != 0)) {
    const std::string ranges = format_ranges(view.origins().ranges(origin.scope));
    out << "  in " << (origin.scope != 0 ? printable(ranges) : "no NVTX range") << '\n';
  }
  if (origin.stack == 0) return;
  out << "  launched from\n";
  // A framework's native frames would use up the room.
  std::vector<store::Frame> frames = view.origins().stack(origin.stack);
  if (std::ranges::any_of(frames, store::is_python)) std::erase_if(frames, std::not_fn(store::is_python));
  write_stack(mapped(frames, [](const store::Frame& frame) { return describe(frame); }), kMostFrames, out);
}

void write_block(const View& view, const Fold& fold, const Style& style, std::ostream& out) {
  out << '\n' << printable(name_of(view, fold.first, style, &names::KernelName::short_name));
  if (wire::is_whole(fold.first.grid, fold.first.block)) {
    out << "  all of its kernels as one";
  } else {
    out << "  grid " << format_shape(fold.first.grid) << "  block " << format_shape(fold.first.block);
  }
  out << "\n  " << printable(describe_launches(view, fold, style.summary)) << '\n';
  write_origin(view, fold, style.summary, out);
  for (const auto& [explanation, launches] : fold.explanations) {
    out << "  " << (launches == fold.launches.size() ? "" : std::to_string(launches) + " ")
        << "not measured: " << printable(explanation) << '\n';
  }
  if (view.page() == Page::source) return write_listing(view, fold, style, out);
  write_table(table(view, fold, style), out);
  write_hottest(view, fold, out);
}

}  // namespace

void write_text(const View& view, const Style& style, std::ostream& out) {
  if (view.page() == Page::summary)
    return write_text(describe_summary(view, query::rank_kernels(view)), style.colour, out);
  if (view.trace() != nullptr) write_trace_text(*view.trace(), out);
  if (!view.has_profile() && view.trace()->is_overview) write_part(describe_ranks(view), out);
  if (view.page() == Page::session) return write_text(describe_session(view), false, out);
  if (view.totals().launches == 0) return;
  const query::Ranking ranking = view.page() == Page::details ? query::rank_kernels(view) : query::Ranking();
  if (style.fits_screen && ranking.kernel_count > kMostKernelsOnScreen) {
    write_text(describe_summary(view, ranking), style.colour, out);
    out << '\n'
        << printable(summarize(view))
        << "\n--page details shows every kernel's metrics and advice, and -k NAME one's. Save a report with "
           "-o to ask again.\n";
    return;
  }
  each_fold(view, style.summary, [&](const Fold& fold) { write_block(view, fold, style, out); });
  if (view.page() == Page::details) write_size_fits(view, out);
  write_part(describe_tallies(view), out);
  write_part(describe_ranks(view), out);
  write_advice(view, out);
  out << '\n' << printable(summarize(view)) << '\n';
  if (ranking.kernel_count > 0) write_text(describe_summary(view, ranking), style.colour, out);
}

}  // namespace kprof::render
