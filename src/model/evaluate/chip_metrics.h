#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "model/catalog/raw_metrics.h"
#include "model/evaluate/metric_index.h"

namespace kprof::evaluate {

// The one counter that the application's own run can stand in for.
inline constexpr const char* kDurationCounter = "gpu__time_duration.sum";

// A chip's CUPTI metrics together with the launch values, for one thread at a time.
class ChipMetrics : public catalog::RawMetrics {
 public:
  // `index` is null for a chip that CUPTI does not know; `no_access`, the reason why no counter can be
  // read, is then required.
  explicit ChipMetrics(const MetricIndex* index, std::string no_access = {});

  // From now on the counter exists but cannot be had.
  void refuse(const std::string& name, const std::string& reason) { refused_[name] = reason; }

  std::optional<catalog::RawMetric> find(const std::string& name) const override;
  std::vector<std::string> base_names() const override;
  std::vector<std::string> whole_names(const std::string& base, Suffixes suffixes) const override;
  std::vector<std::string> breakdown(const std::string& name) const override;
  bool on_another_chip(const std::string& base) const override;
  std::vector<std::string> always_reported() const override;

 private:
  std::optional<catalog::RawMetric> find_counter(const std::string& name) const;

  const MetricIndex* index_;
  std::string no_access_;
  std::map<std::string, std::string> refused_;
  mutable std::vector<std::unique_ptr<MetricIndex>> every_chip_;  // opened at the first miss
};

}  // namespace kprof::evaluate
