#include "model/source/counts.h"

#include <algorithm>

#include "common/wire/sass_metrics.h"

namespace kprof::source {
namespace {

// As the metrics of the section `stalls` call it, without their "stall_".
std::string reason_of(const std::string& metric) {
  static const std::map<std::string, std::string> renamed = {{"dispatch_stall", "dispatch"},
                                                             {"imc_miss", "constant_miss"},
                                                             {"math_pipe_throttle", "math_pipe"},
                                                             {"no_instructions", "no_instruction"},
                                                             {"warpgroup_arrive", "gmma"}};
  constexpr std::string_view kBefore = "_stalled_";
  const std::size_t start = metric.find(kBefore);
  const std::string reason = start == std::string::npos ? metric : metric.substr(start + kBefore.size());
  const auto found = renamed.find(reason);
  return found != renamed.end() ? found->second : reason;
}

// The two fields of excess hold the ideal until every count has been seen.
std::uint64_t store::Executions::* field_of(const std::string& metric) {
  using store::Executions;
  namespace sass = wire::sass;
  static const std::map<std::string, std::uint64_t Executions::*> fields = {
      {sass::kWarps, &Executions::warps},
      {sass::kThreads, &Executions::threads},
      {sass::kDivergentBranches, &Executions::divergent_branches},
      {sass::kSectors, &Executions::sectors},
      {sass::kIdealSectors, &Executions::excess_sectors},
      {sass::kWavefronts, &Executions::wavefronts},
      {sass::kIdealWavefronts, &Executions::bank_conflicts}};
  const auto found = fields.find(metric);
  return found != fields.end() ? found->second : nullptr;
}

std::uint64_t excess(std::uint64_t actual, std::uint64_t ideal) { return actual - std::min(actual, ideal); }

}  // namespace

void add_counts(const wire::CodeCounts& counts, const wire::FunctionCounts& function,
                Activities& activities) {
  const bool sampled = counts.instrument == wire::Instrument::sampler;
  std::vector<std::string> reasons;
  std::vector<std::uint64_t store::Executions::*> fields;
  for (const std::string& metric : counts.metrics) {
    reasons.push_back(reason_of(metric));
    fields.push_back(field_of(metric));
  }
  for (std::size_t entry = 0; entry < function.values.size(); ++entry) {
    store::Activity& activity = activities[function.offsets[entry] / kInstructionBytes];
    const std::size_t metric = function.metrics[entry];
    if (sampled) {
      activity.stalls[reasons[metric]].waiting += function.values[entry];
    } else if (fields[metric] != nullptr) {
      activity.executions.*fields[metric] += function.values[entry];
    }
  }
  if (sampled) return;
  for (auto& [index, activity] : activities) {
    store::Executions& run = activity.executions;
    run.excess_sectors = excess(run.sectors, run.excess_sectors);
    run.bank_conflicts = excess(run.wavefronts, run.bank_conflicts);
  }
}

bool fits(const wire::CodeCounts& counts, const wire::FunctionCounts& function, std::size_t instructions) {
  return function.offsets.size() == function.values.size() &&
         function.metrics.size() == function.values.size() &&
         std::ranges::all_of(function.metrics,
                             [&](std::size_t metric) { return metric < counts.metrics.size(); }) &&
         std::ranges::all_of(function.offsets,
                             [&](std::uint32_t offset) { return offset / kInstructionBytes < instructions; });
}

}  // namespace kprof::source
