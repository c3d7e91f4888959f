#pragma once

#include <cmath>

#include "report/store/report.h"

namespace kprof::query {

// A report's metrics, by their names. The report must outlive it.
class ProfileMetrics {
 public:
  explicit ProfileMetrics(const store::Report& report) : duration_(report.duration_metric()) {
    for (const auto& [id, metric] : report.metrics) ids_[metric.name] = id;
  }

  std::optional<double> number(const store::Values& values, std::string_view name) const {
    const auto id = ids_.find(name);
    return id != ids_.end() ? values.number(id->second) : std::nullopt;
  }
  std::optional<double> duration(const store::Values& values) const {
    const std::optional<double> ns = values.number(duration_);
    return ns >= 0 && std::isfinite(*ns) ? ns : std::nullopt;
  }

 private:
  store::Id duration_;
  std::map<std::string_view, store::Id> ids_;
};

}  // namespace kprof::query
