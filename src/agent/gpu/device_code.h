#pragma once

#include "common/cuda/driver.h"

namespace kprof::agent {

// Loads the agent's kernels into the current context. Throws DriverError.
CUmodule load_kernels(const Driver& driver);
// The same for heap.cu.
CUmodule load_heap_kernel(const Driver& driver);
// One that is only there to be unloaded; null if that fails.
CUmodule load_empty_module(const Driver& driver);

}  // namespace kprof::agent
