#include "report/query/cost.h"

#include "report/query/bound.h"

namespace kprof::query {
namespace {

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
  const auto median = [&](std::string_view name) {
    const auto numbers = numbers_of(view, fold, name);
    return numbers ? std::optional(numbers->median) : std::nullopt;
  };
  const std::optional<Verdict> verdict = judge(median, {});
  if (!verdict) return std::nullopt;
  const Bound bound = verdict->bound;
  return Bottleneck{bound == Bound::dram      ? "DRAM"
                    : bound <= Bound::l1      ? "Caches"
                    : bound <= Bound::compute ? "Compute"
                                              : "Latency",
                    *verdict->percent_of_roof};
}

}  // namespace kprof::query
