#pragma once

#include "common/cuda/driver.h"

namespace kprof::agent {

// Loads the agent's kernels into the current context. Throws DriverError.
CUmodule load_kernels(const Driver& driver);
// The same for heap.cu.
CUmodule load_heap_kernel(const Driver& driver);

}  // namespace kprof::agent
