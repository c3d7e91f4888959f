#pragma once

// Where the launching thread was while a GPU had no CUDA work. docs/cpu.md gives the method.

#include "report/statistics/host_selection.h"

namespace kprof::statistics {

struct IdleCause {
  Nanoseconds time = 0;
  std::optional<ThreadState> state;  // absent for time that is not the host's, or is unexplained
  std::string place;                 // may be empty if there is a state
  std::string waker;                 // who probably ended most of its waits; may be empty
};

struct IdleTime {
  Nanoseconds total = 0;
  std::size_t gpus = 0;           // that it is summed over, each once for each of its processes
  std::vector<IdleCause> causes;  // the longest first; they add up to the total
};

// Of the gaps between two times. Empty unless the host was recorded.
IdleTime explain_idle_time(const Selection& events, Nanoseconds from = INT64_MIN, Nanoseconds to = INT64_MAX);

// One sentence with the leading causes; empty if there are none.
std::string describe(const IdleTime& idle);
// For the first of them, which must exist.
const char* advice_for(const IdleTime& idle);

}  // namespace kprof::statistics
