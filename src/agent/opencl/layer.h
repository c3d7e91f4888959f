#pragma once

// The agent as a layer of OpenCL's loader, which gives it every call however the program found the function.

#include <CL/cl_layer.h>

namespace kprof::agent::opencl {

// Returns the table to use in place of `next`, of which `entries` are valid. Only the first caller
// gets one, and the others null.
const cl_icd_dispatch* stand_before(const cl_icd_dispatch& next, std::size_t entries);

}  // namespace kprof::agent::opencl
