#pragma once

#include "kernels.h"

struct Core {
  template <class Value>
  __device__ Value load(std::uint64_t address) {
    return *reinterpret_cast<volatile Value*>(address);
  }
  __device__ void store(std::uint64_t address, std::uint32_t value) {
    *reinterpret_cast<volatile std::uint32_t*>(address) = value;
  }
};

// Runs as many double-precision instructions as `body` says. `log` has how many kernels have run, then the
// grid and the count of each.
template <class Body>
__device__ void run(std::uint32_t* log, Body body) {
  if (blockIdx.x != 0 || threadIdx.x != 0) return;
  Core core;
  const unsigned count = body(core);
  double value = __longlong_as_double(count);
#pragma unroll 1
  for (unsigned done = 0; done < count; ++done) asm volatile("fma.rn.f64 %0, %0, %0, %0;" : "+d"(value));
  std::uint32_t* entry = log + 1 + (2 * (atomicAdd(log, 1) % kLogEntries));
  entry[0] = gridDim.x;
  entry[1] = __double_as_longlong(value) == -7 ? 0 : count;  // never so, but the value must be used
}
