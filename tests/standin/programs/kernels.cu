#include <cstdio>

#include "kernels.h"

extern "C" {
__constant__ std::uint32_t constants[kMostLanes][kSamples];
__device__ std::uint32_t variables[kMostLanes][kSamples];
// How many kernels have run, then the grid and the count of each.
__device__ std::uint32_t kernel_log[1 + (2 * kLogEntries)];
__device__ double never_written;
}

namespace {

struct Core {
  template <class Value>
  __device__ Value load(std::uint64_t address) {
    return *reinterpret_cast<volatile Value*>(address);
  }
  __device__ void store(std::uint64_t address, std::uint32_t value) {
    *reinterpret_cast<volatile std::uint32_t*>(address) = value;
  }
};

// Runs as many double-precision instructions as `body` says.
template <class Body>
__device__ void run(Body body) {
  if (blockIdx.x != 0 || threadIdx.x != 0) return;
  Core core;
  const unsigned count = body(core);
  double value = __longlong_as_double(count);
#pragma unroll 1
  for (unsigned done = 0; done < count; ++done) asm volatile("fma.rn.f64 %0, %0, %0, %0;" : "+d"(value));
  if (__double_as_longlong(value) == -7) never_written = value;
  std::uint32_t* entry = kernel_log + 1 + (2 * (atomicAdd(kernel_log, 1) % kLogEntries));
  entry[0] = gridDim.x;
  entry[1] = count;
}

__device__ void mix_job(const Job& job) {
  run([&](Core& core) { return mix_samples(core, job, constants[job.lane][0] + variables[job.lane][0]); });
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
  run([&](Core& core) { return set_samples(core, job); });
}

extern "C" __global__ void linger(Job /*job*/) {
  run([](Core& /*core*/) { return let_time_pass([] { return nanoseconds(); }); });
}

extern "C" __global__ void await(Job job) {
  run([&](Core& core) { return await_flag(core, job, [] { return nanoseconds(); }); });
}
