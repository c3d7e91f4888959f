// Programs for `kprof trace`, whose counts, sizes and times are known.

#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtCudaRt.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "scenario.cuh"

constexpr std::uint64_t kMillisecond = 1'000'000;

static __global__ void busy(std::uint64_t nanoseconds) { stay_busy(nanoseconds); }
static __global__ void tiny() {}
static __global__ void in_graph() {}
static __global__ void faulty() { __trap(); }

static __global__ void vector_add(const float* a, const float* b, float* sum, std::size_t count) {
  const std::size_t i = (std::size_t{blockIdx.x} * blockDim.x) + threadIdx.x;
  if (i < count) sum[i] = a[i] + b[i];
}

static void managed_add() {
  constexpr std::size_t kCount = 128 * kMiB / sizeof(float);
  float* arrays[3] = {};
  for (int i = 0; i < 3; ++i) {
    CHECK(cudaMallocManaged(&arrays[i], kCount * sizeof(float)));
    std::fill_n(arrays[i], kCount, static_cast<float>(i + 1));
  }
  std::fill_n(arrays[2], kCount, 0.0F);
  launch(shape(kCount / kThreads), vector_add, arrays[0], arrays[1], arrays[2], kCount);
  CHECK(cudaDeviceSynchronize());
  EXPECT(std::count(arrays[2], arrays[2] + kCount, 3.0F) == kCount);
  for (float* array : arrays) CHECK(cudaFree(array));
}

// Launch n has n blocks.
static void ranges() {
  preload(busy);
  const nvtxRangeId_t epoch = nvtxRangeStartA("epoch");
  nvtxRangePushA("step");
  launch(shape(1), busy, 5 * kMillisecond);
  nvtxRangePushA("inner");
  launch(shape(2), busy, 2 * kMillisecond);
  nvtxRangePop();
  std::thread([] {
    nvtxNameOsThreadA(gettid(), "backward");
    launch(shape(3), busy, kMillisecond);
  }).join();
  nvtxRangePop();
  nvtxRangeEnd(epoch);

  const nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
  nvtxEventAttributes_t event{};
  event.version = NVTX_VERSION;
  event.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  event.messageType = NVTX_MESSAGE_TYPE_ASCII;
  event.message.ascii = "step";
  nvtxDomainRangePushEx(domain, &event);
  launch(shape(4), busy, 3 * kMillisecond);
  nvtxDomainRangePop(domain);
  nvtxMarkA("submitted");
  launch(shape(5), busy, kMillisecond);
  CHECK(cudaDeviceSynchronize());
}

static void overlap_and_graph() {
  const Stream streams[2];
  nvtxNameCudaStreamA(streams[0], "left");
  for (const Stream& stream : streams) launch(shape(1, 1, stream), busy, 20 * kMillisecond);
  CHECK(cudaDeviceSynchronize());
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  CHECK(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
  for (int node = 0; node < 3; ++node) enqueue(shape(1, 1, streams[0]), in_graph);
  CHECK(cudaStreamEndCapture(streams[0], &graph));
  CHECK(cudaGraphInstantiate(&executable, graph));
  nvtxRangePushA("graphs");
  for (int round = 0; round < 10; ++round) CHECK(cudaGraphLaunch(executable, streams[0]));
  nvtxRangePop();
  CHECK(cudaDeviceSynchronize());
}

// 48 MB are in use at the peak, and 16 MB are never freed.
static void copies_and_leak() {
  constexpr std::size_t kBytes = 16'000'000;
  void* buffers[3] = {};
  for (void*& buffer : buffers) CHECK(cudaMalloc(&buffer, kBytes));
  std::vector<char> pageable(kBytes);
  void* pinned = nullptr;
  CHECK(cudaMallocHost(&pinned, kBytes / 2));
  CHECK(cudaMemcpy(buffers[0], pageable.data(), kBytes, cudaMemcpyHostToDevice));
  CHECK(cudaMemset(buffers[1], 1, kBytes / 4));
  CHECK(cudaMemcpy(buffers[2], buffers[0], kBytes, cudaMemcpyDeviceToDevice));
  CHECK(cudaMemcpy(pinned, buffers[2], kBytes / 2, cudaMemcpyDeviceToHost));
  CHECK(cudaFreeHost(pinned));
  CHECK(cudaFree(buffers[0]));
  CHECK(cudaFree(buffers[1]));
}

// 4 MiB from a pool and then 6 MiB of mapped virtual memory, both given back.
static void pools() {
  void* pooled = nullptr;
  CHECK(cudaMallocAsync(&pooled, 4 * kMiB, nullptr));
  CHECK(cudaFreeAsync(pooled, nullptr));
  CHECK(cudaDeviceSynchronize());
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  CUmemGenericAllocationHandle handle = 0;
  CUdeviceptr address = 0;
  CHECK(cuMemCreate(&handle, 6 * kMiB, &properties, 0));
  CHECK(cuMemAddressReserve(&address, 6 * kMiB, 0, 0, 0));
  CHECK(cuMemMap(address, 6 * kMiB, 0, handle, 0));
  CHECK(cuMemUnmap(address, 6 * kMiB));
  CHECK(cuMemRelease(handle));
}

static void reset() {
  device_zeros<char>(kMiB);
  launch(shape(1), tiny);
  CHECK(cudaDeviceReset());
  launch(shape(2), tiny);
  CHECK(cudaDeviceSynchronize());
}

static void wasteful() {
  for (int round = 0; round < 100; ++round) {
    launch(shape(1), tiny);
    CHECK(cudaDeviceSynchronize());
  }
  usleep(10'000);
  launch(shape(1), tiny);
  CHECK(cudaDeviceSynchronize());
}

// Checks nothing, as many programs do not.
static __noinline__ void careless() {
  void* memory = nullptr;
  cudaMalloc(&memory, std::size_t{1} << 50);
  for (int round = 0; round < 2; ++round) tiny<<<1, 4096>>>();
  cudaDeviceSynchronize();
  cuMemFree(1);
  cudaGetLastError();
}

static void profiled_part() {
  launch(shape(1), busy, kMillisecond);
  CHECK(cudaProfilerStart());
  launch(shape(2), busy, kMillisecond);
  CHECK(cudaProfilerStop());
  launch(shape(3), busy, kMillisecond);
  CHECK(cudaDeviceSynchronize());
}

static void gpu_fault() {
  launch(shape(1), tiny);
  launch(shape(1), faulty);
  EXPECT(cudaDeviceSynchronize() != cudaSuccess);
}

template <int Signal>
static void signalled() {
  nvtxRangePushA("unfinished");
  for (int round = 0; round < 3; ++round) launch(shape(1), tiny);
  CHECK(cudaDeviceSynchronize());
  if (Signal == SIGKILL) usleep(1'500'000);
  std::raise(Signal);
}

static void many() {
  for (int round = 0; round < 200'000; ++round) launch(shape(1), tiny);
  CHECK(cudaDeviceSynchronize());
}

static __global__ void multiply_add(float* results) {
  float values[] = {0, 1, 2, 3};
  for (int round = 0; round < 1000; ++round) {
    for (float& value : values) value = (value * 1.01F) + static_cast<float>(threadIdx.x);
  }
  results[(blockIdx.x * blockDim.x) + threadIdx.x] = values[0] + values[1] + values[2] + values[3];
}

// Each step has a kernel that reads 512 MiB, one that only computes, one that waits in one block, and a short
// one.
static void steps() {
  constexpr std::size_t kCount = 256 * kMiB / sizeof(float);
  float* arrays[3] = {};
  for (float*& array : arrays) CHECK(cudaMalloc(&array, kCount * sizeof(float)));
  for (int step = 0; step < 1000; ++step) {
    launch(shape(kCount / kThreads), vector_add, arrays[0], arrays[1], arrays[2], kCount);
    launch(shape(4096), multiply_add, arrays[2]);
    launch(shape(1), busy, kMillisecond / 20);
    launch(shape(1), tiny);
  }
  for (float* array : arrays) CHECK(cudaFree(array));
}

int main(int argc, char** argv) {
  return run_scenarios(
      argc, argv,
      {SCENARIO(managed_add), SCENARIO(ranges), SCENARIO(overlap_and_graph), SCENARIO(copies_and_leak),
       SCENARIO(pools), SCENARIO(reset), SCENARIO(wasteful), SCENARIO(careless), SCENARIO(profiled_part),
       SCENARIO(gpu_fault), SCENARIO(many), SCENARIO(steps), Scenario{"killed", signalled<SIGKILL>},
       Scenario{"terminated", signalled<SIGTERM>}});
}
