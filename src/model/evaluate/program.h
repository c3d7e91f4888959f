#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/analysis/launch_values.h"
#include "model/catalog/resolve.h"

namespace kprof::evaluate {

// Computes a resolved request's values from a launch's counters. Safe to use from several threads.
class Program {
 public:
  // Gives a counter's value for one launch, by the chip's name for it.
  using CounterSource = std::function<analysis::Value(const std::string&)>;

  explicit Program(catalog::Resolution resolution);

  const catalog::Layout& layout() const { return resolution_.layout; }

  // One value for each of layout().metrics.
  std::vector<analysis::Value> run(const analysis::LaunchFacts& facts, const CounterSource& counter) const;

 private:
  analysis::Value derive(std::size_t metric, const std::vector<analysis::Value>& earlier) const;

  catalog::Resolution resolution_;
  // One for each step.
  std::vector<std::optional<catalog::Formula>> formulas_;
  std::vector<const analysis::LaunchValue*> launch_values_;
};

}  // namespace kprof::evaluate
