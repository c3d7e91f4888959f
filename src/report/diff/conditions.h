#pragma once

#include <vector>

#include "report/diff/side.h"

namespace kprof::diff {

// What, besides the program, differs between two runs or is wrong with one.
std::vector<store::Message> compare_conditions(const Side& before, const Side& after);

// "NVIDIA H100 (GH100)", joined by "and" if there are several.
std::string describe_gpus(const Side& side);

}  // namespace kprof::diff
