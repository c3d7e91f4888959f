#include "report/query/bound.h"

#include <algorithm>
#include <array>

namespace kprof::query {
namespace {

// Below this share of its peak, no unit is what holds a kernel up.
constexpr double kBusyPercent = 60;
// A part is taken for the whole's busiest if it comes within so many points.
constexpr double kMemorySlack = 1;
constexpr double kComputeSlack = 5;
constexpr double kLeastFilledShare = 0.75;

}  // namespace

const char* code_of(Bound bound) {
  return std::array{"dram",    "l2",      "l1",         "tensor_cores", "issue",
                    "compute", "latency", "small_grid", "too_short"}
      .at(static_cast<std::size_t>(bound));
}

Verdict judge(const Loads& loads, const Extent& extent) {
  using enum Bound;
  const double busiest = std::max(loads.compute, loads.memory);
  const auto bound = [&] {
    if (busiest < kBusyPercent && extent.duration_ns < kShortKernelNs) return too_short;
    if (busiest < kBusyPercent)
      return extent.blocks < kLeastFilledShare * extent.multiprocessors ? small_grid : latency;
    if (loads.compute > loads.memory)
      return loads.tensor + kComputeSlack >= busiest  ? tensor_cores
             : loads.issue + kComputeSlack >= busiest ? issue
                                                      : compute;
    return loads.dram + kMemorySlack >= busiest ? dram : loads.l2 + kMemorySlack >= busiest ? l2 : l1;
  };
  return {bound(), busiest};
}

std::optional<Verdict> judge(const std::function<std::optional<double>(std::string_view)>& metric,
                             const Extent& extent) {
  const auto compute = metric("compute_throughput");
  const auto memory = metric("memory_throughput");
  if (!compute || !memory) return std::nullopt;
  const auto part = [&](std::string_view name) { return metric(name).value_or(0); };
  const Verdict verdict = judge({part("dram_throughput"), part("l2_throughput"), *memory, part("tensor_load"),
                                 part("issue_load"), *compute},
                                extent);
  // A cache is the bound only if what lies behind it is known not to be.
  const bool is_guess = (verdict.bound == Bound::l1 && !metric("l2_throughput")) ||
                        (verdict.bound <= Bound::l1 && !metric("dram_throughput"));
  return is_guess ? std::nullopt : std::optional(verdict);
}

}  // namespace kprof::query
