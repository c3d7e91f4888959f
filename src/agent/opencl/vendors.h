#pragma once

// For a loader that loads no layers, as the CUDA toolkit's: the agent writes itself into the vendors' tables.

namespace kprof::agent::opencl {

bool is_loader_without_layers(const void* code);
// Takes the vendor's clGetExtensionFunctionAddress.
void enter_vendor(void* find_extension);

}  // namespace kprof::agent::opencl
