#pragma once

#include "common/cuda/driver.h"

namespace kprof::agent {

// Every kind of memset fits a graph node's description of one.
using Memset = CUDA_MEMSET_NODE_PARAMS;

void issue(const Driver& driver, const Memset& memset, CUstream stream);

}  // namespace kprof::agent
