// The ways to launch: streams, threads, contexts, devices and launch attributes.

#include <cooperative_groups.h>

#include <thread>

#include "scenario.cuh"

// Without a cooperative launch the grid barrier traps.
__global__ void increment_twice_across_grid(unsigned* cells, std::size_t count, unsigned expected) {
  increment_cells(cells, count, expected);
  cooperative_groups::this_grid().sync();
  trap_unless(cells[count - 1 - threadIdx.x] == expected + 1);
  cooperative_groups::this_grid().sync();
  increment_cells(cells, count, expected + 1);
}

__global__ void increment_through_shared(unsigned* cells, std::size_t count, unsigned expected) {
  extern __shared__ unsigned shared_words[];
  unsigned bytes = 0;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
  unsigned& last = shared_words[(bytes / sizeof(unsigned)) - 1];
  if (threadIdx.x == 0) last = expected;
  __syncthreads();
  increment_cells(cells, count, last);
}

struct LargeArgument {
  char tag;
  unsigned expected[900];
  unsigned* cells;
};

__global__ void increment_from_struct(char tag, const __grid_constant__ LargeArgument argument, short last) {
  trap_unless(tag == argument.tag);
  increment_cells(argument.cells, kCells, argument.expected[last]);
}

__global__ void refused() {}

static void streams_with_events() {
  const Stream streams[2];
  DeviceCells cells;
  cudaEvent_t event = nullptr;
  CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  for (int turn = 0; turn < 4; ++turn) {
    cells.step(streams[turn % 2]);
    CHECK(cudaEventRecord(event, streams[turn % 2]));
    CHECK(cudaStreamWaitEvent(streams[(turn + 1) % 2], event));
  }
  cells.verify();
  CHECK(cudaEventDestroy(event));
}

static void destroyed_stream() {
  DeviceCells cells;
  for (int round = 0; round < 2; ++round) {
    const Stream stream;
    cells.step(stream);
    CHECK(cudaStreamSynchronize(stream));
  }
  cells.verify();
}

static void on_three_threads(void (*work)()) {
  std::thread threads[3];
  for (std::thread& thread : threads) thread = std::thread(work);
  for (std::thread& thread : threads) thread.join();
}

static void threads() {
  on_three_threads([] {
    const Stream stream;
    DeviceCells cells;
    cells.step(stream);
    cells.step(stream);
    cells.verify();
  });
}

// The threads, and their streams with them, are gone before the window closes.
static void per_thread_stream() {
  DeviceCells cells;
  for (int round = 0; round < 2; ++round) {
    std::thread([&cells] {
      cells.step(cudaStreamPerThread);
      CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    }).join();
  }
  cells.step(cudaStreamPerThread);
  cells.verify();
}

static void timing_events() {
  DeviceCells cells;
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&stop));
  CHECK(cudaEventRecord(start));
  cells.steps(2);
  CHECK(cudaEventRecord(stop));
  CHECK(cudaEventSynchronize(stop));
  float before = 0;
  float after = 0;
  CHECK(cudaEventElapsedTime(&before, start, stop));
  cells.verify();
  CHECK(cudaEventElapsedTime(&after, start, stop));
  EXPECT(before == after);
  CHECK(cudaEventDestroy(start));
  CHECK(cudaEventDestroy(stop));
}

static void cooperative() {
  DeviceCells cells;
  void* arguments[] = {&cells.data, &cells.count, &cells.value};
  CHECK(cudaLaunchCooperativeKernel(increment_twice_across_grid, dim3(8), dim3(kThreads), arguments));
  ++launches;
  cells.value += 2;

  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeCooperative;
  attribute.val.cooperative = 1;
  cells.step(with(shape(6), attribute), increment_twice_across_grid);
  ++cells.value;
  cells.verify();
}

// The first launch is invalid under the limit that the second one sets.
static void function_attribute_change() {
  DeviceCells cells;
  for (const int bytes : {64 << 10, 1 << 10}) {
    CHECK(cudaFuncSetAttribute(increment_through_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    cudaLaunchConfig_t config = shape(next_grid());
    config.dynamicSmemBytes = static_cast<std::size_t>(bytes);
    cells.step(config, increment_through_shared);
  }
  cells.verify();
  cudaFuncAttributes attributes{};
  CHECK(cudaFuncGetAttributes(&attributes, increment_through_shared));
  EXPECT(attributes.maxDynamicSharedSizeBytes == 1 << 10);
}

static void large_argument() {
  DeviceCells cells;
  LargeArgument argument{'x', {}, cells.data};
  for (int round = 0; round < 2; ++round) {
    argument.expected[899] = cells.value++;
    launch(shape(next_grid()), increment_from_struct, 'x', argument, short{899});
  }
  cells.verify();
}

static void refused_launch() {
  DeviceCells cells;
  cudaFunction_t function = nullptr;
  CHECK(cudaGetFuncBySymbol(&function, reinterpret_cast<const void*>(refused)));
  cells.step();
  EXPECT(cuLaunchKernel(function, 1, 1, 1, 2048, 1, 1, 0, nullptr, nullptr, nullptr) != CUDA_SUCCESS);
  ++launches;
  cells.step();
  cells.verify();
}

// The program's own context takes turns with the primary one, and ends with a launch not yet replayed.
static void two_contexts() {
  DeviceCells primary_cells;
  {
    const OwnContext own;
    Cells own_cells{device_zeros(kCells)};
    for (int round = 0; round < 2; ++round) {
      own.leave();
      primary_cells.step();
      own.enter();
      own_cells.step();
    }
    own_cells.verify();
    own_cells.step();
    own_cells.check();
  }
  primary_cells.verify();
}

// The same grid on all SMs, and then on 16: in a stream of a green context, and in its default one.
static void green_context() {
  constexpr unsigned kBlocks = 1600;
  DeviceCells cells;
  CUdevResource all{}, part{};
  unsigned parts = 1;
  CUdevResourceDesc description = nullptr;
  CUgreenCtx green = nullptr;
  CUcontext as_context = nullptr;
  CUstream stream = nullptr;
  CHECK(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM));
  CHECK(cuDevSmResourceSplitByCount(&part, &parts, &all, nullptr, 0, 16));
  CHECK(cuDevResourceGenerateDesc(&description, &part, 1));
  CHECK(cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
  CHECK(cuGreenCtxStreamCreate(&stream, green, CU_STREAM_NON_BLOCKING, 0));
  CHECK(cuCtxFromGreenCtx(&as_context, green));
  for (CUstream each : {CUstream{}, stream}) {
    cells.step(shape(kBlocks, kThreads, each));
    CHECK(cudaStreamSynchronize(each));
  }
  CHECK(cuCtxPushCurrent(as_context));
  cells.step(shape(kBlocks, kThreads, nullptr));
  CHECK(cudaStreamSynchronize(nullptr));
  CHECK(cuCtxPopCurrent(nullptr));
  CHECK(cuStreamDestroy(stream));
  CHECK(cuGreenCtxDestroy(green));
  cells.verify();
}

static void two_devices() {
  Cells cells[2];
  for (int turn = 0; turn < 4; ++turn) {
    CHECK(cudaSetDevice(turn % 2));
    if (turn < 2) cells[turn].data = device_zeros(kCells);
    cells[turn % 2].step();
  }
  for (const int device : {1, 0}) {
    CHECK(cudaSetDevice(device));
    cells[device].verify();
    CHECK(cudaFree(cells[device].data));
  }
}

int main(int argc, char** argv) {
  return run_scenarios(
      argc, argv,
      {SCENARIO(streams_with_events), SCENARIO(destroyed_stream), SCENARIO(threads),
       SCENARIO(per_thread_stream), SCENARIO(timing_events), SCENARIO(cooperative),
       SCENARIO(function_attribute_change), SCENARIO(large_argument), SCENARIO(refused_launch),
       SCENARIO(two_contexts), SCENARIO(green_context), SCENARIO(two_devices)});
}
