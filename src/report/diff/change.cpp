#include "report/diff/change.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

namespace kprof::diff {
namespace {

using Values = std::span<const double>;

constexpr std::size_t kEnoughForQuartiles = 8;
constexpr std::size_t kEnoughForSigns = 6;
// Of a normal distribution: the interquartile range in deviations, and how much more a median varies than a
// mean.
constexpr double kQuartileRange = 1.349;
constexpr double kMedianError = 1.2533;

double quantile(Values values, double share) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  const double rank = share * static_cast<double>(sorted.size() - 1);
  return std::lerp(sorted[static_cast<std::size_t>(rank)], sorted[static_cast<std::size_t>(std::ceil(rank))],
                   rank - std::floor(rank));
}

bool is_constant(Values values) { return std::ranges::min(values) == std::ranges::max(values); }

// Of at least two values. Quartiles ignore a stray launch, but need a few more.
double deviation(Values values) {
  if (values.size() >= kEnoughForQuartiles)
    return (quantile(values, 0.75) - quantile(values, 0.25)) / kQuartileRange;
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / (count - 1));
}

// Student's t for 95% on both sides.
double critical_value(std::size_t degrees) {
  constexpr std::array kTable = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228};
  return degrees <= kTable.size() ? kTable.at(degrees - 1) : 1.96 + 2.6 / static_cast<double>(degrees);
}

// Half the confidence interval of the difference of the medians. A single launch borrows the other's spread.
double sampling_noise(Values one, Values other) {
  const auto variance = [](Values own, Values spare) {
    return std::pow(deviation(own.size() > 1 ? own : spare), 2) / static_cast<double>(own.size());
  };
  return critical_value(one.size() + other.size() - 2) * kMedianError *
         std::sqrt(variance(one, other) + variance(other, one));
}

// Launches of one shape may do different work, which looks like noise. Taken one by one, they still move
// together: a sign test at 95%.
bool move_together(Values old_values, Values new_values, double direction) {
  const std::size_t count = old_values.size();
  if (count != new_values.size() || count < kEnoughForSigns) return false;
  double moved = 0;
  for (std::size_t index = 0; index < count; ++index) {
    const double step = new_values[index] - old_values[index];
    moved += step * direction > 0 && std::abs(step) > kDriftBetweenRuns * std::abs(old_values[index]);
  }
  return moved >= static_cast<double>(count) / 2 + std::sqrt(count) + 0.5;
}

}  // namespace

const char* name_of(Verdict verdict) {
  return std::array{"same", "noise", "changed", "untested"}.at(static_cast<std::size_t>(verdict));
}

double Change::percent() const { return difference() == 0 ? 0 : 100 * difference() / std::abs(old_median); }

void Change::judge(double limit) {
  if (std::abs(difference()) > limit) {
    verdict = noise ? Verdict::changed : Verdict::untested;
  } else {
    verdict = difference() == 0 ? Verdict::same : Verdict::noise;
  }
}

double median(Values values) { return quantile(values, 0.5); }

Change compare(Values old_values, Values new_values, Nature nature) {
  Change change{median(old_values), median(new_values)};
  const double drift = kDriftBetweenRuns * std::abs(change.old_median);
  const bool repeats = old_values.size() > 1 || new_values.size() > 1;
  const bool steady = is_constant(old_values) && is_constant(new_values);
  if (nature == Nature::fixed || (nature == Nature::count && repeats && steady)) {
    change.noise = 0;
  } else if (move_together(old_values, new_values, change.difference())) {
    change.noise = drift;
  } else if (repeats) {
    change.noise = std::max(drift, sampling_noise(old_values, new_values));
  }
  change.judge(change.noise.value_or(drift));
  return change;
}

}  // namespace kprof::diff
