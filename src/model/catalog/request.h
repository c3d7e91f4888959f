#pragma once

#include <string>
#include <vector>

namespace kprof::catalog {

// What the user asked to measure, as typed: one name in each element, already split at commas.
// An empty request means the set `basic`.
struct Request {
  std::vector<std::string> sections;  // ids, ncu's names or regex:PATTERN, in any letter case
  std::vector<std::string> sets;
  std::vector<std::string> metrics;  // portable, nvprof and raw names, or regex:PATTERN

  bool empty() const { return sections.empty() && sets.empty() && metrics.empty(); }
};

// The section that Request::metrics form.
inline constexpr const char* kMetricsSectionId = "metrics";
inline constexpr const char* kMetricsSectionTitle = "Command line profiler metrics";

}  // namespace kprof::catalog
