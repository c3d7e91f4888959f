#pragma once

#include "report/statistics/selection.h"

namespace kprof::statistics {

// One kind of memory in one context.
struct Pool {
  Id process = 0;
  std::int32_t device = 0;
  std::uint32_t context = 0;
  Id kind = 0;  // a name
  auto operator<=>(const Pool&) const = default;
};

struct MemoryLevel {
  Pool pool;
  Nanoseconds time = 0;
  std::int64_t change = 0;  // in bytes; negative for a release
  std::int64_t in_use = 0;  // after it
};

// Visits every allocation and release of the selected processes, in order of time. No other part of the
// filter applies, because what is in use depends on all that came before. Returns the allocations that are
// left.
std::vector<store::MemoryChange> each_memory_level(const Selection& events,
                                                   const std::function<void(const MemoryLevel&)>& visit);

}  // namespace kprof::statistics
