#pragma once

// What bounds a launch, from its units' loads.

#include <functional>
#include <optional>
#include <string_view>

namespace kprof::query {

// A shorter kernel spends much of its time starting and ending, and cannot be told from its neighbours in
// samples.
inline constexpr double kShortKernelNs = 8192;

enum class Bound { dram, l2, l1, tensor_cores, issue, compute, latency, small_grid, too_short };

// "dram", "small_grid", ...
const char* code_of(Bound bound);

struct Verdict {
  Bound bound = Bound::latency;
  std::optional<double> percent_of_roof;  // the busiest unit's
};

// In percent of each peak; 0 for a unit that was not measured.
struct Loads {
  double dram = 0;
  double l2 = 0;
  double memory = 0;  // the busiest of those and L1
  double tensor = 0;
  double issue = 0;
  double compute = 0;  // the busiest of those and the other pipes
};

struct Extent {
  double duration_ns = 0;
  double blocks = 0;
  double multiprocessors = 0;  // 0 if unknown
};

Verdict judge(const Loads& loads, const Extent& extent);

// From a replay's metrics, by their names. Absent without the section speed-of-light.
std::optional<Verdict> judge(const std::function<std::optional<double>(std::string_view)>& metric,
                             const Extent& extent);

}  // namespace kprof::query
