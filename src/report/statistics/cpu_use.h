#pragma once

#include "report/statistics/host_selection.h"

namespace kprof::statistics {

inline constexpr Nanoseconds kCpuUsePeriod = 100'000'000;

// CPU time, by the starts of the periods that had any.
using CpuTimes = std::map<Nanoseconds, Nanoseconds>;

struct CpuUse {
  std::map<Id, CpuTimes> systems;    // by run
  std::map<Id, CpuTimes> processes;  // by their first threads
  std::map<Id, CpuTimes> threads;
};

CpuUse measure_cpu_use(const HostSelection& host);

// 100 for a core that was busy all the period.
inline double percent_of_core(Nanoseconds cpu_ns) {
  return 100 * static_cast<double>(cpu_ns) / kCpuUsePeriod;
}

}  // namespace kprof::statistics
