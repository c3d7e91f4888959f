#pragma once

// Tells the NVTX ranges that PyTorch and XLA open around an operator from the others.

#include <set>

#include "report/store/origins.h"

namespace kprof::query {

// The innermost one's name, or "".
std::string operator_around(const store::Origins& origins, store::Id scope);

// The names of the other ranges that are open. A function that XLA compiled is one, under its own name.
std::set<std::string> ranges_around(const store::Origins& origins, store::Id scope);

}  // namespace kprof::query
