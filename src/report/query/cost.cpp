#include "report/query/cost.h"

namespace kprof::query {
namespace {

// Below this share of its peak, no unit is what holds a kernel up.
constexpr double kBusyPercent = 60;

std::optional<Spread> numbers_of(const View& view, const Fold& fold, std::string_view name) {
  const auto value = fold.values.find(view.report().metric_named(name));
  return value != fold.values.end() ? value->second.numbers : std::nullopt;
}

}  // namespace

std::optional<Cost> cost_of(const View& view, const Fold& fold) {
  auto duration = numbers_of(view, fold, "duration");
  if (!duration) duration = numbers_of(view, fold, "gpu__time_duration.sum");
  if (!duration) return std::nullopt;
  std::size_t timed = 0;
  for (const auto& [method, launches] : fold.methods) timed += launches;
  return Cost{duration->mean * static_cast<double>(timed), duration->median};
}

std::optional<Bottleneck> bottleneck_of(const View& view, const Fold& fold) {
  const auto compute = numbers_of(view, fold, "compute_throughput");
  const auto memory = numbers_of(view, fold, "memory_throughput");
  const auto dram = numbers_of(view, fold, "dram_throughput");
  if (!compute || !memory) return std::nullopt;
  const double busiest = std::max(compute->median, memory->median);
  if (busiest < kBusyPercent) return Bottleneck{"Latency", busiest};
  if (compute->median > memory->median) return Bottleneck{"Compute", busiest};
  return Bottleneck{dram && dram->median + 1 >= memory->median ? "DRAM" : "Caches", busiest};
}

}  // namespace kprof::query
