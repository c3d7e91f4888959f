#include <cstdio>

#include "run.cuh"

extern "C" {
__constant__ std::uint32_t constants[kMostLanes][kSamples];
__device__ std::uint32_t variables[kMostLanes][kSamples];
__device__ std::uint32_t kernel_log[1 + (2 * kLogEntries)];
}

namespace {

__device__ void mix_job(const Job& job) {
  run(kernel_log,
      [&](Core& core) { return mix_samples(core, job, constants[job.lane][0] + variables[job.lane][0]); });
}

__device__ std::uint64_t nanoseconds() {
  std::uint64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

}  // namespace

extern "C" __global__ void mix(Job job) { mix_job(job); }
extern "C" __global__ void stir(Job job) { mix_job(job); }

extern "C" __global__ void say(Job job) {
  mix_job(job);
  if (blockIdx.x == 0 && threadIdx.x == 0) printf("said\n");
}

extern "C" __global__ void set(Job job) {
  run(kernel_log, [&](Core& core) { return set_samples(core, job); });
}

extern "C" __global__ void linger(Job /*job*/) {
  run(kernel_log, [](Core& /*core*/) { return let_time_pass([] { return nanoseconds(); }); });
}

extern "C" __global__ void await(Job job) {
  run(kernel_log, [&](Core& core) { return await_flag(core, job, [] { return nanoseconds(); }); });
}

// Named as the helpers of XLA's autotuner are.
namespace stream_executor::gpu {

__global__ void DelayKernel(Job job) {
  run(kernel_log,
      [&](Core& core) { return await_flag(core, job, [] { return nanoseconds(); }, kLongestDelay); });
}

__global__ void RedzoneAllocatorKernelImpl(Job job) {
  run(kernel_log, [&](Core& core) { return flag_difference(core, job); });
}

}  // namespace stream_executor::gpu
