// The benchmark's small program: launch_loop COUNT [download]
// Launches a kernel that does next to nothing COUNT times. With "download", a synchronise and a download
// follow each launch.

#include <cuda_profiler_api.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

constexpr unsigned kBlocks = 256;
constexpr unsigned kThreads = 256;
constexpr unsigned kCells = kBlocks * kThreads;

void check(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "launch_loop: %s\n", cudaGetErrorString(result));
  std::exit(1);
}

void expect(const unsigned* cells, unsigned expected) {
  unsigned first = 0;
  check(cudaMemcpy(&first, cells, sizeof first, cudaMemcpyDeviceToHost));
  if (first == expected) return;
  std::fprintf(stderr, "launch_loop: the count is %u, not %u\n", first, expected);
  std::exit(1);
}

}  // namespace

__global__ void count_up(unsigned* cells) { ++cells[blockIdx.x * blockDim.x + threadIdx.x]; }

int main(int argc, char** argv) {
  using Clock = std::chrono::steady_clock;
  const unsigned count = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 1;
  const bool downloads = argc > 2 && std::string_view(argv[2]) == "download";
  unsigned* cells = nullptr;
  check(cudaMalloc(&cells, kCells * sizeof *cells));
  check(cudaMemset(cells, 0, kCells * sizeof *cells));
  cudaFuncAttributes loaded{};
  check(cudaFuncGetAttributes(&loaded, count_up));

  const Clock::time_point start = Clock::now();
  check(cudaProfilerStart());
  for (unsigned done = 1; done <= count; ++done) {
    count_up<<<kBlocks, kThreads>>>(cells);
    if (!downloads) continue;
    check(cudaDeviceSynchronize());
    expect(cells, done);
  }
  check(cudaDeviceSynchronize());
  check(cudaProfilerStop());
  std::printf("step_seconds %.6f\n", std::chrono::duration<double>(Clock::now() - start).count());
  expect(cells, count);
}
