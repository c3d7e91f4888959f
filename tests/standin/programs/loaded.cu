// A module with no variable, as a JIT compiler makes them.

#include "run.cuh"

extern "C" __global__ void loaded(Job job, std::uint32_t* log) {
  run(log, [&](Core& core) { return mix_samples(core, job, 0); });
}
