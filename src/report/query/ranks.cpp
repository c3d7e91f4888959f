#include "report/query/ranks.h"

#include <algorithm>
#include <set>

namespace kprof::query {
namespace {

using store::Id;

constexpr double kStraggling = 1.2;

// In a profile the duration may have either of its names.
constexpr const char* kTotals = R"sql(
SELECT kernel, rank, total(ns) AS sum FROM (
  SELECT kernel, process, (SELECT value FROM launch_values WHERE launch = launches.id AND value NOT NULL AND metric IN
                           (SELECT id FROM metrics WHERE name IN ('duration', 'gpu__time_duration.sum'))) AS ns
  FROM launches JOIN devices ON devices.id = device
  UNION ALL SELECT kernel, process, total_ns FROM tallies JOIN devices ON devices.id = device
  UNION ALL SELECT kernel, process, end_ns - start_ns FROM trace_work WHERE kernel != 0
) JOIN processes ON processes.id = process
WHERE rank NOT NULL AND ns NOT NULL GROUP BY kernel, rank ORDER BY kernel, sum DESC, rank)sql";

using Times = std::vector<std::pair<std::int32_t, double>>;  // by rank, the longest first

RankSpread spread_of(Id kernel, const Times& times) {
  RankSpread spread{kernel, times.size(), times.back().second, times[times.size() / 2].second,
                    times.front().second};
  for (const auto& [rank, ns] : times) {
    if (ns > kStraggling * spread.median_ns) spread.stragglers.push_back(rank);
  }
  return spread;
}

}  // namespace

std::vector<RankSpread> spread_across_ranks(const View& view) {
  const store::Report& report = view.report();
  std::set<std::int32_t> ranks;
  for (const auto& [id, process] : report.processes) ranks.insert(process.rank.index);
  ranks.erase(-1);
  if (ranks.size() < 2) return {};
  std::vector<RankSpread> spreads;
  Id kernel = 0;
  Times times;
  const auto finish_kernel = [&] {
    if (!times.empty() && report.kernels.contains(kernel) && view.shows_kernel(kernel))
      spreads.push_back(spread_of(kernel, times));
    times.clear();
  };
  report.database().each_row(kTotals, [&](store::Columns& row) {
    const Id next = row.integer();
    if (next != kernel) finish_kernel();
    kernel = next;
    const auto rank = static_cast<std::int32_t>(row.integer());
    times.emplace_back(rank, std::get<double>(row.field()));
  });
  finish_kernel();
  std::ranges::stable_sort(spreads, std::greater(), &RankSpread::max_ns);
  return spreads;
}

}  // namespace kprof::query
