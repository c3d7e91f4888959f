#pragma once

#include "report/query/view.h"

namespace kprof::query {

// One kernel's total time on each rank that ran it.
struct RankSpread {
  store::Id kernel = 0;
  std::size_t ranks = 0;
  double min_ns = 0;
  double median_ns = 0;  // the lower of two in the middle
  double max_ns = 0;
  std::vector<std::int32_t> stragglers;  // over 20% above the median; the slowest first
};

// For a profile or a trace, the greatest maximum first. Empty unless the report has several ranks.
std::vector<RankSpread> spread_across_ranks(const View& view);

}  // namespace kprof::query
