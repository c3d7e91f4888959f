// The benchmark's small program: launch_loop COUNT [WAY [IDLE_BYTES IDLE_ALLOCATIONS]]
// Launches a kernel that does next to nothing COUNT times, beside allocations that nothing uses. The ways:
//   download   a synchronise and a download follow each launch
//   graph      they are the nodes of one graph, and each takes 0.5 ms
//   allocate   each comes after a new allocation and its memset
//   temporary  each lies between an allocation and its free, in the stream

#include <cuda_profiler_api.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cuda/ptx>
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

__global__ void count_up_slowly(unsigned* cells) {
  constexpr unsigned long long kNanoseconds = 500'000;
  const auto start = cuda::ptx::get_sreg_globaltimer();
  while (cuda::ptx::get_sreg_globaltimer() - start < kNanoseconds) {
  }
  ++*cells;
}

void launch_as_graph(unsigned* cells, unsigned count) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  check(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  while (count-- > 0) count_up_slowly<<<1, 1, 0, cudaStreamPerThread>>>(cells);
  check(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  check(cudaGraphInstantiate(&ready, graph));
  check(cudaGraphLaunch(ready, cudaStreamPerThread));
}

void* zeros(size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  check(cudaMemset(memory, 0, bytes));
  return memory;
}

void launch_singly(unsigned* cells, unsigned count, std::string_view way) {
  for (unsigned done = 1; done <= count; ++done) {
    void* temporary = nullptr;
    if (way == "temporary") check(cudaMallocAsync(&temporary, 4096, nullptr));
    if (way == "allocate") zeros(256);
    count_up<<<kBlocks, kThreads>>>(cells);
    if (way == "temporary") check(cudaFreeAsync(temporary, nullptr));
    if (way != "download") continue;
    check(cudaDeviceSynchronize());
    expect(cells, done);
  }
}

int main(int argc, char** argv) {
  using Clock = std::chrono::steady_clock;
  const unsigned count = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 1;
  const std::string_view way = argc > 2 ? argv[2] : "";
  for (unsigned long idle = argc > 4 ? std::strtoul(argv[4], nullptr, 10) : 0; idle > 0; --idle) {
    void* unused = nullptr;
    check(cudaMalloc(&unused, std::strtoull(argv[3], nullptr, 10)));
  }
  auto* cells = static_cast<unsigned*>(zeros(kCells * sizeof(unsigned)));
  cudaFuncAttributes loaded{};
  check(cudaFuncGetAttributes(&loaded, count_up));

  const Clock::time_point start = Clock::now();
  check(cudaProfilerStart());
  if (way == "graph") {
    launch_as_graph(cells, count);
  } else {
    launch_singly(cells, count, way);
  }
  check(cudaDeviceSynchronize());
  check(cudaProfilerStop());
  std::printf("step_seconds %.6f\n", std::chrono::duration<double>(Clock::now() - start).count());
  expect(cells, count);
}
