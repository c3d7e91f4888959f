#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/evaluate/metric_index.h"

namespace kprof::evaluate {

struct Packing {
  // Counters that CUPTI takes together. The config has no prefix yet.
  struct Group {
    std::vector<std::string> counters;
    wire::CounterConfig config;
  };

  std::vector<Group> groups;
  std::vector<std::string> refused;  // by CUPTI, even alone
};

// Makes one group if CUPTI takes the counters together, and otherwise as few as it can find.
Packing pack(const Target& target, const MetricIndex& index, const std::set<std::string>& counters);

}  // namespace kprof::evaluate
