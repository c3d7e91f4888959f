// The benchmark's small program: launch_loop COUNT [read] [download]
// Launches a kernel COUNT times. It does next to nothing, or with "read" reads 32 MiB. With "download", a
// synchronise and a download follow each launch.

#include <cuda_profiler_api.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

constexpr unsigned kBlocks = 256;
constexpr unsigned kThreads = 256;
constexpr unsigned kCells = kBlocks * kThreads;
constexpr unsigned kReadsPerCell = 32;

void check(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "launch_loop: %s\n", cudaGetErrorString(result));
  std::exit(1);
}

template <class Element>
Element* zeroed(std::size_t count) {
  Element* elements = nullptr;
  check(cudaMalloc(&elements, count * sizeof(Element)));
  check(cudaMemset(elements, 0, count * sizeof(Element)));
  return elements;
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

__global__ void read_and_count_up(unsigned* cells, const uint4* zeros) {
  const unsigned cell = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned step = 1;
  for (unsigned read = 0; read < kReadsPerCell; ++read) {
    const uint4 words = zeros[read * kCells + cell];
    step += words.x + words.y + words.z + words.w;
  }
  cells[cell] += step;
}

int main(int argc, char** argv) {
  using Clock = std::chrono::steady_clock;
  const unsigned count = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 1;
  const auto has = [&](std::string_view word) {
    return std::find(argv + 1, argv + argc, word) != argv + argc;
  };
  const bool reads = has("read");
  const bool downloads = has("download");
  auto* const cells = zeroed<unsigned>(kCells);
  const uint4* const zeros = reads ? zeroed<uint4>(std::size_t{kCells} * kReadsPerCell) : nullptr;
  cudaFuncAttributes loaded{};
  check(reads ? cudaFuncGetAttributes(&loaded, read_and_count_up) : cudaFuncGetAttributes(&loaded, count_up));

  const Clock::time_point start = Clock::now();
  check(cudaProfilerStart());
  for (unsigned done = 1; done <= count; ++done) {
    if (reads) {
      read_and_count_up<<<kBlocks, kThreads>>>(cells, zeros);
    } else {
      count_up<<<kBlocks, kThreads>>>(cells);
    }
    if (!downloads) continue;
    check(cudaDeviceSynchronize());
    expect(cells, done);
  }
  check(cudaDeviceSynchronize());
  check(cudaProfilerStop());
  std::printf("step_seconds %.6f\n", std::chrono::duration<double>(Clock::now() - start).count());
  expect(cells, count);
}
