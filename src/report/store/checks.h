#pragma once

// For reading a trace's rows, which may be damaged. Each throws DatabaseError.

#include "report/store/database.h"

namespace kprof::store {

inline void require_possible(bool holds) {
  if (!holds) throw DatabaseError("an event has an impossible value");
}

inline bool are_times(std::int64_t start, std::int64_t end) {
  // Over a year, and small enough for sums not to overflow in any real trace.
  constexpr std::int64_t kLatest = std::int64_t{1} << 55;
  return -kLatest < start && start <= end && end < kLatest;
}

template <class Enum>
Enum read_enum(Columns& row, Enum last) {
  const std::int64_t value = row.integer();
  require_possible(value >= 0 && value <= static_cast<std::int64_t>(last));
  return static_cast<Enum>(value);
}

}  // namespace kprof::store
