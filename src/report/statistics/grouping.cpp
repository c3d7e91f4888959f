#include "report/statistics/grouping.h"

#include <algorithm>

namespace kprof::statistics {

Ranking largest_first(Groups groups) {
  Ranking ranking;
  while (!groups.empty()) {
    const auto group = groups.extract(groups.begin());
    ranking.emplace_back(group.key(), group.mapped().summarize());
  }
  std::ranges::stable_sort(ranking, std::greater(), [](const auto& group) { return group.second.total; });
  return ranking;
}

Row join(Row first, const Row& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Row spread_of(const Summary& times) {
  return {times.mean, times.median, times.min, times.max, times.deviation};
}

void visit_times(const Ranking& ranking, const Describe& describe, const RowVisitor& visit) {
  double all = 0;
  for (const auto& [key, times] : ranking) all += static_cast<double>(times.total);
  for (const auto& [key, times] : ranking) {
    const double share = all > 0 ? 100 * static_cast<double>(times.total) / all : 0;
    visit(join(join({share, times.total, times.count}, spread_of(times)), describe(key)));
  }
}

Describe by_name(const Selection& events) {
  return [&](const Key& key) { return Row{events.trace.origins.name(key[0])}; };
}

}  // namespace kprof::statistics
