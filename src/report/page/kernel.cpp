#include "report/page/frame.h"

#include "model/analysis/occupancy_curves.h"
#include "model/source/listing.h"

namespace kprof::page {
namespace {

constexpr std::uint32_t kContextLines = 2;

Json values_of(const query::View& view, const query::Fold& fold) {
  Json values = Json::object();
  for (const auto& [id, folded] : fold.values) {
    Json& value = values[view.report().metrics.at(id).name];
    if (const auto& spread = folded.numbers) {
      value["median"] = spread->median;
      if (spread->min != spread->max) value["range"] = {spread->min, spread->max};
    } else if (!folded.texts.empty()) {
      value["texts"] = folded.texts;
    } else {
      value["why"] = folded.absence ? folded.absence->explanation : "";
    }
    if (!folded.note.empty()) value["note"] = folded.note;
  }
  return values;
}

Json curves_of(const store::Report& report, const store::Launch& launch) {
  const store::Values values = report.values(launch);
  Json curves = Json::array();
  const auto value_of = [&](const std::string& name) { return values.number(report.metric_named(name)); };
  for (const auto& [resource, actual, points] : analysis::occupancy_curves(value_of)) {
    curves.push_back({{"resource", resource}, {"actual", actual}, {"points", points}});
  }
  return curves;
}

Json line_of(const source::Listing::Line& line) {
  const store::Executions& counts = line.activity.executions;
  return {{"samples", source::samples_of(line.activity).caused},
          {"stall", source::main_stall(line.activity)},
          {"instructions", counts.warps},
          {"divergent", counts.divergent_branches},
          {"sectors", counts.excess_sectors},
          {"conflicts", counts.bank_conflicts}};
}

// The lines that ran, each with a little of what surrounds it.
Json source_of(const store::Report& report, const query::Fold& fold, source::Files& files) {
  const source::Listing listing(report, fold.launches);
  std::map<store::Id, std::map<std::uint32_t, Json>> by_file;
  for (const source::Listing::Line& line : listing.lines) {
    if (line.file == 0) continue;
    std::map<std::uint32_t, Json>& lines = by_file[line.file];
    lines[line.number] = line_of(line);
    const std::size_t last =
        std::min<std::size_t>(line.number + kContextLines, files[line.file].lines.size());
    for (std::uint32_t near = std::max(line.number, kContextLines + 1) - kContextLines; near <= last;
         ++near) {
      lines.try_emplace(near, Json::object());
    }
  }
  Json listed = Json::array();
  for (auto& [id, lines] : by_file) {
    Json rows = Json::array();
    for (auto& [number, line] : lines) {
      line["number"] = number;
      line["text"] = files[id].line(number);
      rows.push_back(std::move(line));
    }
    listed.push_back({{"path", files[id].path}, {"problem", files[id].problem}, {"lines", std::move(rows)}});
  }
  return {{"files", std::move(listed)},
          {"ran", !listing.instructions.empty()},
          {"samples", source::samples_of(listing.total).caused},
          {"instructions", listing.total.executions.warps}};
}

}  // namespace

Json describe_kernel(const query::View& view, const query::Fold& fold, source::Files& files) {
  const store::Report& report = view.report();
  return {{"signature", report.kernels.at(fold.first.kernel).demangled},
          {"gpu", report.devices.at(fold.first.device).name},
          {"unmeasured", fold.explanations},
          {"values", values_of(view, fold)},
          {"curves", curves_of(report, fold.first)},
          {"source", view.shows_source() ? source_of(report, fold, files) : Json()}};
}

}  // namespace kprof::page
