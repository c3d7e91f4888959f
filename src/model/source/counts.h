#pragma once

#include "common/wire/records.h"
#include "model/source/stall_causes.h"

namespace kprof::source {

// Whether one function's part of `counts` is well formed, and lies within that many instructions.
bool fits(const wire::CodeCounts& counts, const wire::FunctionCounts& function, std::size_t instructions);

// Adds a part that fits, in kprof's terms. Call it at most once for each instrument.
void add_counts(const wire::CodeCounts& counts, const wire::FunctionCounts& function, Activities& activities);

}  // namespace kprof::source
