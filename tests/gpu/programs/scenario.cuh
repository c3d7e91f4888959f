#pragma once

// What the GPU test programs share. Each program runs the scenarios named on its command line, and after each
// prints "done NAME LAUNCHES". A scenario checks its own results and exits with status 1 on a wrong one.

#include <cuda.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <vector>

#define CHECK(...) require_success(static_cast<int>(__VA_ARGS__), #__VA_ARGS__, __FILE_NAME__, __LINE__)
#define EXPECT(...) require_success((__VA_ARGS__) ? 0 : -1, #__VA_ARGS__, __FILE_NAME__, __LINE__)

constexpr std::size_t kMiB = std::size_t{1} << 20;
constexpr unsigned kThreads = 256;
constexpr std::size_t kCells = 4096;
constexpr std::size_t kCellBytes = kCells * sizeof(unsigned);
constexpr std::uint64_t kSpinLimitNs = 10'000'000'000;

// The kernels that the current scenario has run.
inline std::atomic<unsigned> launches{0};

inline void require_success(int status, const char* what, const char* file, int line) {
  if (status == 0) return;
  std::fprintf(stderr, "%s:%d: %s failed with %d\n", file, line, what, status);
  std::exit(1);
}

__device__ inline std::uint64_t now_ns() {
  std::uint64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__device__ inline void trap_unless(bool condition) {
  if (!condition) __trap();
}

__device__ inline void wait_until_at_least(const volatile unsigned* flag, unsigned value) {
  const std::uint64_t start = now_ns();
  while (*flag < value) trap_unless(now_ns() - start < kSpinLimitNs);
}

__device__ inline void stay_busy(std::uint64_t nanoseconds) {
  const std::uint64_t start = now_ns();
  while (now_ns() - start < nanoseconds) {
  }
}

// A pass that starts from the wrong bytes traps here. Works for any one-dimensional grid.
__device__ inline void increment_cells(unsigned* cells, std::size_t count, unsigned expected) {
  const std::size_t stride = std::size_t{gridDim.x} * blockDim.x;
  for (std::size_t i = (std::size_t{blockIdx.x} * blockDim.x) + threadIdx.x; i < count; i += stride) {
    trap_unless(cells[i] == expected);
    cells[i] = expected + 1;
  }
}

static __global__ void increment(unsigned* cells, std::size_t count, unsigned expected) {
  increment_cells(cells, count, expected);
}

using IncrementKernel = void (*)(unsigned*, std::size_t, unsigned);

// Neighbouring launches get different grids, so that counters given to the wrong launch are noticed.
inline unsigned next_grid() {
  static std::atomic<unsigned> count{0};
  return 1 + (count++ % 7);
}

inline cudaLaunchConfig_t shape(unsigned grid, unsigned block = kThreads, cudaStream_t stream = nullptr) {
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(grid);
  config.blockDim = dim3(block);
  config.stream = stream;
  return config;
}

inline cudaLaunchConfig_t with(cudaLaunchConfig_t config, cudaLaunchAttribute& attribute) {
  config.attrs = &attribute;
  config.numAttrs = 1;
  return config;
}

// Launches without counting, as a stream capture needs.
template <typename... Parameters, typename... Arguments>
void enqueue(const cudaLaunchConfig_t& config, void (*kernel)(Parameters...), Arguments... arguments) {
  if (config.numAttrs > 0) {
    CHECK(cudaLaunchKernelEx(&config, kernel, arguments...));
    return;
  }
  kernel<<<config.gridDim, config.blockDim, config.dynamicSmemBytes, config.stream>>>(arguments...);
  CHECK(cudaGetLastError());
}

template <typename... Parameters, typename... Arguments>
void launch(const cudaLaunchConfig_t& config, void (*kernel)(Parameters...), Arguments... arguments) {
  enqueue(config, kernel, arguments...);
  ++launches;
}

// Loading a kernel lazily waits for running ones, so one that releases a waiter must be loaded beforehand.
template <typename Kernel>
void preload(Kernel kernel) {
  cudaFuncAttributes attributes{};
  CHECK(cudaFuncGetAttributes(&attributes, kernel));
}

template <typename T = unsigned>
T* device_zeros(std::size_t count) {
  T* data = nullptr;
  CHECK(cudaMalloc(&data, count * sizeof(T)));
  CHECK(cudaMemset(data, 0, count * sizeof(T)));
  CHECK(cudaStreamSynchronize(nullptr));
  return data;
}

inline unsigned* mapped_zeros(std::size_t count) {
  unsigned* data = nullptr;
  CHECK(cudaHostAlloc(&data, count * sizeof(unsigned), cudaHostAllocMapped));
  std::fill_n(data, count, 0U);
  return data;
}

template <typename T>
T download(const T* source) {
  T value{};
  CHECK(
      cudaMemcpy(static_cast<void*>(&value), static_cast<const void*>(source), sizeof(T), cudaMemcpyDefault));
  return value;
}

inline bool all_equal(const unsigned* cells, std::size_t count, unsigned value) {
  return std::all_of(cells, cells + count, [value](unsigned cell) { return cell == value; });
}

// The free waits for the GPU. The setting makes kprof replay what it has recorded, so whatever is read next
// has been through the replays.
inline void end_window() {
  CHECK(cudaFree(device_zeros(1)));
  CHECK(cudaDeviceSetCacheConfig(cudaFuncCachePreferNone));
}

// Checks a result twice: as the real run left it, and as the replays did.
template <typename Check>
void check_around_replay(Check check) {
  CHECK(cudaDeviceSynchronize());
  check();
  end_window();
  check();
}

class Stream {
 public:
  Stream() { CHECK(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking)); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { CHECK(cudaStreamDestroy(stream_)); }
  operator cudaStream_t() const { return stream_; }

 private:
  cudaStream_t stream_ = nullptr;
};

// A context beside the primary one. It is current when made, and leaves the primary one current.
class OwnContext {
 public:
  OwnContext() {
    CHECK(cuCtxGetCurrent(&primary_));
    CHECK(cuCtxCreate_v4(&own_, nullptr, 0, 0));
  }
  OwnContext(const OwnContext&) = delete;
  OwnContext& operator=(const OwnContext&) = delete;
  ~OwnContext() {
    CHECK(cuCtxDestroy(own_));
    leave();
  }
  void enter() const { CHECK(cuCtxSetCurrent(own_)); }
  void leave() const { CHECK(cuCtxSetCurrent(primary_)); }

 private:
  CUcontext primary_ = nullptr;
  CUcontext own_ = nullptr;
};

// Words that all hold the same value, which the host keeps track of.
struct Cells {
  unsigned* data = nullptr;
  std::size_t count = kCells;
  unsigned value = 0;

  void step(const cudaLaunchConfig_t& config, IncrementKernel kernel = increment) {
    launch(config, kernel, data, count, value++);
  }
  void step(cudaStream_t stream = nullptr, IncrementKernel kernel = increment) {
    step(shape(next_grid(), kThreads, stream), kernel);
  }
  void steps(int times) {
    for (int i = 0; i < times; ++i) step();
  }
  void check() const {
    std::vector<unsigned> copy(count);
    CHECK(cudaMemcpy(copy.data(), data, count * sizeof(unsigned), cudaMemcpyDefault));
    EXPECT(all_equal(copy.data(), count, value));
  }
  void verify() const {
    check_around_replay([this] { check(); });
  }
};

struct DeviceCells : Cells {
  DeviceCells() : Cells{device_zeros(kCells)} {}
  DeviceCells(const DeviceCells&) = delete;
  DeviceCells& operator=(const DeviceCells&) = delete;
  ~DeviceCells() { CHECK(cudaFree(data)); }
};

struct Scenario {
  const char* name;
  void (*run)();
};

// clang-format off
#define SCENARIO(function) Scenario{#function, function}
// clang-format on

inline void report_done(const char* name) {
  std::printf("done %s %u\n", name, launches.exchange(0));
  std::fflush(stdout);
}

inline int run_scenarios(int argc, char** argv, std::initializer_list<Scenario> scenarios) {
  if (argc < 2) {
    for (const Scenario& scenario : scenarios) std::puts(scenario.name);
    return 0;
  }
  for (int i = 1; i < argc; ++i) {
    const auto* found = std::find_if(scenarios.begin(), scenarios.end(), [&](const Scenario& scenario) {
      return std::strcmp(scenario.name, argv[i]) == 0;
    });
    if (found == scenarios.end()) {
      std::fprintf(stderr, "no scenario '%s'; run without arguments for the list\n", argv[i]);
      return 2;
    }
    const auto start = std::chrono::steady_clock::now();
    found->run();
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    std::fprintf(stderr, "seconds %s %.3f\n", found->name, took.count());
    report_done(found->name);
  }
  return 0;
}
