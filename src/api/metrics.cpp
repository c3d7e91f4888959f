#include "api/machine.h"

#include <algorithm>

#include "common/cuda/probe.h"
#include "model/catalog/chip_view.h"
#include "model/catalog/names.h"
#include "model/catalog/resolve.h"
#include "model/evaluate/chip_metrics.h"

namespace kprof::api {
namespace {

using catalog::Catalog;
using Suffixes = catalog::RawMetrics::Suffixes;
using Rows = std::vector<ChipMetrics::Metric>;

std::vector<std::string> chips_of_this_machine() {
  std::vector<std::string> chips;
  for (const wire::Device& device : probe_machine().devices) {
    if (evaluate::can_profile({device.chip}) && std::ranges::count(chips, device.chip) == 0)
      chips.push_back(device.chip);
  }
  return chips;
}

void add_resolved(const Catalog& catalog, const catalog::ChipView& chip,
                  const std::vector<std::string>& names, Rows& rows) {
  const catalog::Layout layout = catalog::resolve(catalog, {.metrics = names}, chip).layout;
  if (layout.sections.empty()) return;
  for (const catalog::Row& row : layout.sections[0].rows) {
    const catalog::MetricInfo& metric = layout.metrics[row.metric];
    rows.push_back({catalog::printable(metric.name), metric.unit,
                    metric.supported() ? metric.description : metric.reason});
  }
}

void add_every_metric(const Catalog& catalog, const catalog::ChipView& chip, Rows& rows) {
  add_resolved(catalog, chip, catalog.tables().metric_names(), rows);
  for (const std::string& base : chip.raw().base_names()) {
    // The last suffix of each kind of metric is the one in its own unit.
    const auto metric = chip.raw().find(chip.raw().whole_names(base, Suffixes::first_level).back());
    if (metric) rows.push_back({base, metric->unit, metric->description});
  }
}

Rows query_chip(const Catalog& catalog, const std::string& name, const std::vector<std::string>& asked) {
  const evaluate::MetricIndex index({name});
  const evaluate::ChipMetrics raw(&index);
  const catalog::ChipView chip(catalog.tables(), name, raw);
  std::vector<std::string> names;
  for (const std::string& metric : asked) {
    const bool is_base = catalog::base_name(metric) == metric;
    std::vector<std::string> wholes = raw.whole_names(chip.own_name(metric), Suffixes::all);
    if (!is_base || wholes.empty()) wholes = {metric};
    names.insert(names.end(), wholes.begin(), wholes.end());
  }
  Rows rows;
  if (asked.empty()) add_every_metric(catalog, chip, rows);
  add_resolved(catalog, chip, names, rows);
  return rows;
}

Rows query_portable(const Catalog& catalog, const std::vector<std::string>& asked) {
  Rows rows;
  for (const auto& [name, metric] : catalog.tables().metrics) {
    const auto selects = [&, &own_name = name](const std::string& text) {
      return catalog.selects_metric(text, own_name);
    };
    if (asked.empty() || std::ranges::any_of(asked, selects))
      rows.push_back({name, metric.unit, metric.description});
  }
  return rows;
}

}  // namespace

std::vector<ChipMetrics> query_metrics(const Catalog& catalog, const ChipRequest& request) {
  std::vector<ChipMetrics> found;
  for (const std::string& chip :
       request.chips.empty() ? chips_of_this_machine() : evaluate::chips_named(catalog, request.chips))
    found.push_back({chip, query_chip(catalog, chip, request.metrics.metrics)});
  if (found.empty()) found.push_back({"", query_portable(catalog, request.metrics.metrics)});
  return found;
}

}  // namespace kprof::api
