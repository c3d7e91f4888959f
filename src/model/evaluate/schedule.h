#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/evaluate/metric_index.h"

namespace kprof::evaluate {

// Counters packed into configs, and those into passes.
struct Schedule {
  struct Place {
    std::uint32_t config = 0;
    std::size_t position = 0;                     // in the config's counters
    std::optional<std::set<std::size_t>> passes;  // those that hold all its signals; empty if it has none
  };

  struct Throughput {
    std::uint32_t config = 0;
    std::size_t position = 0;
    std::vector<std::string> parts;  // it is the largest of these
  };

  wire::Plan plan;
  std::vector<std::vector<std::string>> counters;  // of each config
  std::map<std::string, Place> places;
  std::vector<Throughput> throughputs;
  std::vector<std::string> refused;  // by CUPTI, even alone

  // Whether no single pass measures all of these counters.
  bool spans_passes(const std::vector<std::string>& names) const;
};

Schedule schedule(const Target& target, const MetricIndex& index, const std::set<std::string>& counters);

}  // namespace kprof::evaluate
