#include "report/statistics/sample.h"

#include <algorithm>
#include <cmath>

namespace kprof::statistics {

void Sample::add(std::int64_t value, std::int64_t times) {
  if (!counts_.empty() && counts_.size() == counts_.capacity()) {
    compact();
    counts_.reserve(2 * counts_.size());
  }
  counts_.emplace_back(value, times);
}

void Sample::add(const Sample& other) {
  for (const auto& [value, times] : other.counts_) add(value, times);
}

void Sample::compact() {
  std::ranges::sort(counts_);
  std::size_t kept = 0;
  for (const auto& entry : counts_) {
    if (kept > 0 && counts_[kept - 1].first == entry.first) {
      counts_[kept - 1].second += entry.second;
    } else {
      counts_[kept++] = entry;
    }
  }
  counts_.resize(kept);
}

Summary Sample::summarize() {
  if (counts_.empty()) return {};
  compact();
  Summary summary{.min = counts_.front().first, .max = counts_.back().first};
  for (const auto& [value, times] : counts_) {
    summary.count += times;
    summary.total += value * times;
  }
  summary.mean = static_cast<double>(summary.total) / static_cast<double>(summary.count);
  double squares = 0;
  std::int64_t before = 0;
  for (const auto& [value, times] : counts_) {
    const auto number = static_cast<double>(value);
    squares += (number - summary.mean) * (number - summary.mean) * static_cast<double>(times);
    for (const std::int64_t middle : {(summary.count - 1) / 2, summary.count / 2}) {
      if (before <= middle && middle < before + times) summary.median += number / 2;
    }
    before += times;
  }
  if (summary.count > 1) summary.deviation = std::sqrt(squares / static_cast<double>(summary.count - 1));
  return summary;
}

}  // namespace kprof::statistics
