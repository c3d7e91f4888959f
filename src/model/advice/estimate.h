#pragma once

#include <span>
#include <string>

namespace kprof::advice {

// No unit stays at its peak for a whole launch; kernels that one unit bounds reach 80 to 93% of it.
inline constexpr double kSustainedShare = 0.85;
// An H200's DRAM may go no higher for a kernel that writes about as much as it reads.
inline constexpr double kLeastDramShare = 0.80;

// The time that one unit would need at its peak after a fix, in percent of today's launch.
struct Load {
  std::string unit;
  double percent = 0;
  double least_share = kSustainedShare;  // of its peak, that the unit is sure to reach
};

struct Estimate {
  double percent = 0;     // of the launch's time
  std::string capped_by;  // the unit that allows no more; empty if the fault's own cost is less
};

// `saving` is the fault's cost in percent of the working time, which is `working` percent of the launch.
// The working time cannot fall below what any unit needs, and a gain is worthwhile only if it is so at each
// unit's least share.
Estimate estimate(double saving, double working, std::span<const Load> loads);

}  // namespace kprof::advice
