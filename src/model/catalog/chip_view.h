#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/catalog/raw_metrics.h"
#include "model/catalog/tables.h"

namespace kprof::catalog {

inline constexpr const char* kNotSupported = "not supported by device: ";

// Metric names as one chip understands them.
class ChipView {
 public:
  ChipView(const Tables& tables, std::string chip, const RawMetrics& raw);

  const Tables& tables() const { return tables_; }
  const RawMetrics& raw() const { return raw_; }
  const std::string& chip() const { return chip_; }
  const Recipe& recipe(const Metric& metric) const { return recipe_for(metric, differences_); }

  // What this chip calls a raw metric.
  std::string own_name(const std::string& name) const;

  // What arch/ says about a name that the chip lacks.
  std::optional<std::string> gap(const std::string& name) const;

  // The metrics that one element of Request::metrics stands for. A name that nothing matches stands for
  // itself, a pattern for nothing. Throws UserError for a bad pattern.
  std::vector<std::string> expand(const std::string& asked) const;

  struct Miss {
    std::string reason;
    bool mistake = false;  // no chip has it
  };
  // Why a name is neither a portable metric nor a raw one of this chip.
  Miss explain_miss(const std::string& name) const;

 private:
  std::vector<std::string> completions(const std::string& name) const;

  const Tables& tables_;
  std::string chip_;
  const RawMetrics& raw_;
  std::vector<const Difference*> differences_;
};

}  // namespace kprof::catalog
