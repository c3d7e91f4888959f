#pragma once

// For a loader that loads no layers, as the CUDA toolkit's: the agent writes itself into the vendors' tables.

namespace kprof::agent::opencl {

// `asker` is the code that has looked the vendor's clGetExtensionFunctionAddress up.
void enter_vendor(void* find_extension, const void* asker);

}  // namespace kprof::agent::opencl
