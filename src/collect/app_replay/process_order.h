#pragma once

#include <sys/types.h>

#include <cstdint>
#include <set>
#include <utility>

namespace kprof::collect {

// When a process started, in clock ticks, and its pid. Workers with the same command race to start CUDA, but
// are started in the same order in every run.
using Birth = std::pair<std::uint64_t, pid_t>;

Birth birth_of(pid_t pid);

// The living descendants of kprof that have the same command line as `pid`.
std::set<Birth> living_namesakes(pid_t pid);

}  // namespace kprof::collect
