#include <Eigen/LU>
#include <algorithm>
#include <cmath>

#include "model/analysis/fit.h"

namespace kprof::analysis {

double Line::miss(const Timing& timing) const { return std::abs(time_at(timing.size) / timing.time - 1); }

double Line::worst_miss(std::span<const Timing> timings) const {
  double worst = 0;
  for (const Timing& timing : timings) worst = std::max(worst, miss(timing));
  return worst;
}

std::optional<Line> fit_line(std::span<const Timing> timings) {
  // Each timing is the equation fixed / time + per_unit * size / time = 1.
  Eigen::Matrix2d normal = Eigen::Matrix2d::Zero();
  Eigen::Vector2d sums = Eigen::Vector2d::Zero();
  // Sizes are taken from their weighted mean, which keeps the normal equations well conditioned.
  double weights = 0;
  double centre = 0;
  for (const Timing& timing : timings) {
    if (timing.time <= 0) return std::nullopt;
    weights += 1 / (timing.time * timing.time);
    centre += timing.size / (timing.time * timing.time);
  }
  if (std::ranges::adjacent_find(timings, std::not_equal_to{}, &Timing::size) == timings.end())
    return std::nullopt;
  centre /= weights;
  for (const Timing& timing : timings) {
    const Eigen::Vector2d row(1 / timing.time, (timing.size - centre) / timing.time);
    normal += row * row.transpose();
    sums += row;
  }
  const Eigen::Vector2d solution = normal.inverse() * sums;
  if (!solution.allFinite()) return std::nullopt;
  return Line{solution[0] - solution[1] * centre, solution[1]};
}

}  // namespace kprof::analysis
