#pragma once

#include "model/source/stall_causes.h"

namespace kprof::source {

// How many loops, none within another, each load an eighth or more of the sectors that a function does.
std::size_t count_sweeps(const std::vector<Operation>& code, const Activities& activities);

}  // namespace kprof::source
