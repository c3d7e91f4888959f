#pragma once

#include <optional>
#include <span>

namespace kprof::diff {

// Two runs of one program differ by this share however often a launch repeats within them.
inline constexpr double kDriftBetweenRuns = 0.01;

enum class Verdict {
  same,
  noise,  // no more than the launches vary by
  changed,
  untested,  // it differs, but with one launch on each side nothing says how much they vary
};

const char* name_of(Verdict verdict);

// How far a metric can be expected to repeat.
enum class Nature {
  fixed,  // read from the driver
  count,  // may repeat exactly
  time,   // never does, even where a coarse clock makes it seem to
};

// One metric in two runs.
struct Change {
  double old_median = 0;
  double new_median = 0;
  std::optional<double> noise;  // the largest difference that would not count; absent if nothing repeats
  Verdict verdict = Verdict::same;

  double difference() const { return new_median - old_median; }
  // Infinite for a change from zero.
  double percent() const;
  bool stands_out() const { return verdict == Verdict::changed || verdict == Verdict::untested; }
  // Sets the verdict. Differences up to `limit` are noise.
  void judge(double limit);
};

double median(std::span<const double> values);

// Neither list is empty, and each is in the order of its launches.
Change compare(std::span<const double> old_values, std::span<const double> new_values, Nature nature);

}  // namespace kprof::diff
