#pragma once

#include <map>
#include <vector>

#include "model/source/machine_code.h"
#include "report/store/source.h"

namespace kprof::source {

// By the instruction's index in its function.
using Activities = std::map<std::size_t, store::Activity>;

// Hands each waiting sample to the instruction that causes its stall, as a caused sample: a scoreboard stall
// to what holds the scoreboard, a barrier stall to the barrier. Where several may, they share in proportion
// to the work they did; where none is found, the instruction keeps it. The sums stay equal.
void trace_stalls(const std::vector<Operation>& code, Activities& activities);

}  // namespace kprof::source
