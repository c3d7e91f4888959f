#pragma once

// Gives a GPU's sampled counts to the work that ran meanwhile. Times are nanoseconds.

#include <cstdint>
#include <span>
#include <vector>

#include "common/base/sampled.h"

namespace kprof::analysis {

struct Sample {
  std::int64_t start = 0;
  std::int64_t end = 0;
  sampled::Counts counts{};
};

// One kernel, copy or memset. Those of one kind are taken to count at much the same rates.
struct Occupant {
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::size_t kind = 0;
};

struct Attributed {
  double sampled_ns = 0;    // of its occupants' time
  sampled::Counts rates{};  // for each nanosecond
  sampled::Counts errors{};
};

// Fits a non-negative rate to each kind, and splits each sample among its occupants in those proportions. The
// two clocks may differ by a few microseconds. Both lists are in order of their starts, and samples do not
// overlap.
std::vector<Attributed> attribute(std::span<const Sample> samples, std::span<const Occupant> occupants,
                                  std::size_t kinds);

}  // namespace kprof::analysis
