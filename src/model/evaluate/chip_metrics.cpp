#include "model/evaluate/chip_metrics.h"

#include <algorithm>

#include "model/analysis/launch_values.h"
#include "model/analysis/source_values.h"
#include "model/catalog/tables.h"

namespace kprof::evaluate {
namespace {

using analysis::launch_values;
using analysis::LaunchValue;

bool is_own_value(const std::string& name) { return name.starts_with(analysis::kOwnValuePrefix); }
bool is_launch_or_device(const std::string& name) {
  return name.starts_with("launch__") || name.starts_with("device__");
}

}  // namespace

ChipMetrics::ChipMetrics(const MetricIndex* index, std::string no_access)
    : index_(index), no_access_(std::move(no_access)) {}

std::optional<catalog::RawMetric> ChipMetrics::find(const std::string& name) const {
  if (analysis::is_source_value(name)) {
    return catalog::RawMetric{.reason = no_access_, .integer = true, .column = false};
  }
  const auto found = launch_values().find(name);
  if (found == launch_values().end()) return find_counter(name);
  const LaunchValue& value = found->second;
  return catalog::RawMetric{
      .unit = value.unit,
      .description = value.description,
      .reason = value.read ? "" : "unknown to kprof, which does not record this value of ncu's",
      .integer = value.type == LaunchValue::Type::integer,
      .text = value.type == LaunchValue::Type::text,
      .column = !is_own_value(name)};
}

std::optional<catalog::RawMetric> ChipMetrics::find_counter(const std::string& name) const {
  if (!no_access_.empty() && name == kDurationCounter) {
    return catalog::RawMetric{
        .unit = "ns", .description = "The launch's time in the application's own run.", .integer = true};
  }
  if (index_ == nullptr) {
    if (!catalog::is_raw_name(name) || is_launch_or_device(name)) return std::nullopt;
    return catalog::RawMetric{.reason = no_access_};
  }
  std::optional<catalog::RawMetric> metric = index_->find(name);
  if (!metric) return std::nullopt;
  const auto refused = refused_.find(name);
  metric->reason = refused != refused_.end() ? refused->second : no_access_;
  return metric;
}

std::vector<std::string> ChipMetrics::base_names() const {
  std::vector<std::string> names = index_ != nullptr ? index_->base_names() : std::vector<std::string>{};
  for (const auto& [name, value] : launch_values()) {
    if (value.read && !is_own_value(name)) names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> ChipMetrics::whole_names(const std::string& base, Suffixes suffixes) const {
  if (launch_values().contains(base)) return {base};
  return index_ != nullptr ? index_->whole_names(base, suffixes) : std::vector<std::string>{};
}

std::vector<std::string> ChipMetrics::breakdown(const std::string& name) const {
  return index_ != nullptr ? index_->breakdown(name) : std::vector<std::string>{};
}

bool ChipMetrics::on_another_chip(const std::string& base) const {
  if (every_chip_.empty()) {
    for (const std::string& chip : listed_chips())
      every_chip_.push_back(std::make_unique<MetricIndex>(Target{chip}));
  }
  return std::ranges::any_of(every_chip_, [&](const auto& index) {
    return !index->whole_names(base, Suffixes::first_level).empty();
  });
}

std::vector<std::string> ChipMetrics::always_reported() const {
  std::vector<std::string> names;
  for (const auto& [name, value] : launch_values()) {
    if (value.read && is_launch_or_device(name)) names.push_back(name);
  }
  return names;
}

}  // namespace kprof::evaluate
