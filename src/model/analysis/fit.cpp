#include "model/analysis/fit.h"

#include <algorithm>
#include <cmath>

namespace kprof::analysis {
namespace {

constexpr double kShortestNanoseconds = 1e6;
constexpr unsigned kMostSteps = 1U << 24;
constexpr unsigned kLengths = 5;
constexpr unsigned kRepeats = 3;
constexpr unsigned kAttempts = 3;
constexpr double kStepMiss = 0.03;

constexpr std::size_t kLeastSizes = 3;
constexpr double kLeastSpan = 4;
constexpr double kSameSizeRatio = 1.2;
constexpr double kSameSizeBytes = 64 << 10;  // code and constants are read from DRAM too
constexpr double kSizeMiss = 0.1;
constexpr double kStrayMiss = 0.25;
constexpr double kStrayShare = 0.1;

// Whatever disturbs a benchmark slows it down.
double shortest_time(const std::function<double(unsigned)>& nanoseconds, unsigned steps) {
  double shortest = nanoseconds(steps);
  for (unsigned repeat = 1; repeat < kRepeats; ++repeat) shortest = std::min(shortest, nanoseconds(steps));
  return shortest;
}

double median(std::span<Timing> timings, double Timing::* field) {
  std::ranges::sort(timings, {}, field);
  return (timings[(timings.size() - 1) / 2].*field + timings[timings.size() / 2].*field) / 2;
}

// One timing for each size, in rising order, so that a size counts the same however often it was launched.
std::vector<Timing> medians_by_size(std::vector<Timing>& launches) {
  std::ranges::sort(launches, {}, &Timing::size);
  std::vector<Timing> medians;
  for (auto first = launches.begin(); first != launches.end();) {
    const double most = first->size * kSameSizeRatio + kSameSizeBytes;
    const auto end =
        std::find_if(first + 1, launches.end(), [&](auto& launch) { return launch.size > most; });
    medians.push_back({median({first, end}, &Timing::size), median({first, end}, &Timing::time)});
    first = end;
  }
  return medians;
}

}  // namespace

std::optional<Line> fit_steps(const std::function<double(unsigned steps)>& nanoseconds) {
  for (unsigned attempt = 0; attempt < kAttempts; ++attempt) {
    unsigned unit = 1;
    while (unit < kMostSteps && shortest_time(nanoseconds, unit) < kShortestNanoseconds) unit *= 2;
    std::vector<Timing> timings;
    for (unsigned steps = unit; steps <= kLengths * unit; steps += unit)
      timings.push_back({static_cast<double>(steps), shortest_time(nanoseconds, steps)});
    const std::optional<Line> line = fit_line(timings);
    // A large fixed part is time that went to something else.
    if (line && line->worst_miss(timings) <= kStepMiss && std::abs(line->fixed) < line->per_unit * unit / 4)
      return line;
  }
  return std::nullopt;
}

std::optional<SizeFit> fit_sizes(std::vector<Timing> launches) {
  const std::vector<Timing> sizes = medians_by_size(launches);
  if (sizes.size() < kLeastSizes || sizes.back().size < kLeastSpan * sizes.front().size) return std::nullopt;
  const std::optional<Line> line = fit_line(sizes);
  if (!line || line->fixed < 0 || line->per_unit * sizes.back().size < line->fixed) return std::nullopt;
  const double worst_miss = line->worst_miss(sizes);
  const auto strays =
      std::ranges::count_if(launches, [&](auto& launch) { return line->miss(launch) > kStrayMiss; });
  if (worst_miss > kSizeMiss ||
      static_cast<double>(strays) > kStrayShare * static_cast<double>(launches.size()))
    return std::nullopt;
  return SizeFit{*line, launches.size(), sizes.size(), sizes.front().size, sizes.back().size, worst_miss};
}

}  // namespace kprof::analysis
