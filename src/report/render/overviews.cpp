#include "report/render/overviews.h"

#include <ostream>
#include <set>
#include <span>

#include "common/base/units.h"
#include "report/query/ranks.h"
#include "report/query/size_fits.h"

namespace kprof::render {
namespace {

constexpr std::size_t kStragglersNamed = 8;
constexpr std::string_view kAttribute = "device__attribute_";

Cell number(const std::string& text) { return {text, Cell::Kind::number}; }
Cell count(std::uint64_t value) { return number(std::to_string(value)); }

template <class Number>
Cell time(Number nanoseconds) {
  return number(format_duration(static_cast<double>(nanoseconds)));
}

Cell name_of(const names::KernelName& kernel) {
  return {kernel.short_name, Cell::Kind::code, Tone::plain, kernel.demangled};
}

std::string list_stragglers(const query::RankSpread& spread) {
  const std::size_t all = spread.stragglers.size();
  const std::string text = (all > 0 ? "rank " : "") +
                           joined(std::span(spread.stragglers).first(std::min(all, kStragglersNamed)), ", ");
  return all > kStragglersNamed ? text + " and " + std::to_string(all - kStragglersNamed) + " more" : text;
}

std::string with_unit(double value, const char* unit) { return format_scaled(value, unit, 2); }

Document::Part describe_attributes(const View& view) {
  const store::Report& report = view.report();
  Document::Part part{{"Device Attributes"}, {{{"Device Attribute"}}}};
  std::vector<store::Values> devices;
  std::set<std::pair<std::string, std::int32_t>> seen;
  for (const auto& [id, device] : report.devices) {
    if (!seen.emplace(device.name, device.ordinal).second) continue;
    part.rows.front().push_back({"Device " + std::to_string(device.ordinal)});
    devices.push_back(report.values({.id = -1, .device = id}));
  }
  for (const auto& [id, metric] : report.metrics) {
    if (!metric.name.starts_with(kAttribute)) continue;
    part.rows.push_back({{metric.name.substr(kAttribute.size())}});
    for (const store::Values& values : devices) {
      const store::Value* value = values.find(id);
      const auto* whole = value != nullptr ? std::get_if<double>(&value->content) : nullptr;
      const auto* text = value != nullptr ? std::get_if<std::string>(&value->content) : nullptr;
      part.rows.back().push_back({whole != nullptr  ? format_fixed(*whole, 0)
                                  : text != nullptr ? *text
                                                    : "n/a"});
    }
  }
  return part;
}

}  // namespace

Document::Part describe_tallies(const View& view) {
  Document::Part part{{"Other launches: not measured, only counted and timed in the application's own run"},
                      {{{"Kernel"}, {"Grid"}, {"Block"}}}};
  for (const char* title : {"Launches", "Total", "Mean", "Min", "Max"}) part.rows[0].push_back(number(title));
  for (const store::Tally& tally : view.tallies()) {
    std::vector<Cell>& row = part.rows.emplace_back();
    row = {name_of(view.report().kernels.at(tally.kernel)),
           {format_shape(tally.grid)},
           {format_shape(tally.block)},
           count(tally.launches)};
    if (tally.timed < tally.launches) row.back().text += " (" + std::to_string(tally.timed) + " timed)";
    if (tally.timed > 0) {
      row.insert(row.end(), {time(tally.total_ns), time(tally.total_ns / tally.timed), time(tally.min_ns),
                             time(tally.max_ns)});
    }
    row.resize(part.rows.front().size(), number("n/a"));
  }
  return part;
}

Document::Part describe_ranks(const View& view) {
  Document::Part part{{"Total time of each kernel across ranks"}, {{{"Kernel"}}}};
  for (const char* title : {"Ranks", "Min", "Median", "Max"}) part.rows[0].push_back(number(title));
  part.rows[0].push_back({"Stragglers", Cell::Kind::text, Tone::plain, "Over 20% above the median"});
  for (const query::RankSpread& spread : query::spread_across_ranks(view)) {
    part.rows.push_back({name_of(view.report().kernels.at(spread.kernel)),
                         count(spread.ranks),
                         time(spread.min_ns),
                         time(spread.median_ns),
                         time(spread.max_ns),
                         {list_stragglers(spread), Cell::Kind::text, Tone::bad}});
  }
  return part;
}

Document describe_session(const View& view) {
  const store::Report& report = view.report();
  const store::Run& run = report.run;
  Document::Part processes{{"Processes"}, {{{"Process Id"}, {"Process Name"}}}};
  for (const auto& [id, process] : report.processes) {
    processes.rows.push_back({{std::to_string(process.pid)}, {process.name}});
  }
  return {"Session",
          {{{"Launch Settings"},
            {{{"Launch Attribute"}, {"Value"}},
             {{"Application Command Line"}, {format_command(run.command)}},
             {{"Replay Mode"}, {run.replay_mode}},
             {{"Cache Control"}, {run.cache_control}}}},
           {{"Session Info"},
            {{{"Session Attribute"}, {"Value"}},
             {{"Created"}, {run.started}},
             {{"Host Name"}, {run.host}},
             {{"kprof"}, {run.kprof_version}}}},
           processes,
           describe_attributes(view)}};
}

void write_size_fits(const View& view, std::ostream& out) {
  const std::vector<query::KernelFit> fits = query::size_fits(view);
  if (!fits.empty()) out << "\nTime by size\n";
  for (const auto& [kernel, device, metric, fit] : fits) {
    out << "  " << printable(view.report().kernels.at(kernel).short_name)
        << (view.report().devices.size() > 1 ? " on " + printable(device) : "") << "\n    "
        << with_unit(fit.line.fixed, "ns") << " fixed + " << with_unit(1e6 * fit.line.per_unit, "ns")
        << " per Mbyte of " << (metric == "dram_bytes" ? "DRAM" : "L2") << " traffic ("
        << with_unit(1e9 / fit.line.per_unit, "byte/s") << "); the two are equal at "
        << with_unit(fit.line.fixed / fit.line.per_unit, "byte") << "\n    from " << fit.launches
        << " launches at " << fit.sizes << " sizes, " << with_unit(fit.min_bytes, "byte") << " to "
        << with_unit(fit.max_bytes, "byte") << ", each size within " << format_fixed(100 * fit.worst_miss, 1)
        << "%\n";
  }
}

void write_part(const Document::Part& part, std::ostream& out) {
  if (part.rows.size() > 1) write_text({"", {part}}, false, out);
}

}  // namespace kprof::render
