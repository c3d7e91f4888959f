// Memory that both the host and kernels write.

#include <future>
#include <thread>

#include "scenario.cuh"

// Kernels get the first kSharedCells words. The word after them shares their page, and only the host writes
// it.
constexpr std::size_t kSharedCells = 1000;
constexpr std::size_t kBufferWords = 1024;
constexpr std::size_t kBufferBytes = kBufferWords * sizeof(unsigned);

__global__ void increment_shared(unsigned* cells, std::size_t count, unsigned expected) {
  increment_cells(cells, count, expected);
}

__global__ void increment_stored(unsigned* const* stored, unsigned expected) {
  increment_cells(*stored, kSharedCells, expected);
}

// No word of its arguments looks like an address.
__global__ void increment_hidden(std::uint64_t complement, unsigned expected) {
  increment_cells(reinterpret_cast<unsigned*>(~complement), kSharedCells, expected);
}

unsigned* managed_of_other_module();
unsigned* variable_of_other_module();

static void take_turns(unsigned* host, unsigned* device) {
  unsigned** stored = device_zeros<unsigned*>(1);
  CHECK(cudaMemcpy(stored, &device, sizeof device, cudaMemcpyHostToDevice));
  volatile unsigned& neighbour = host[kSharedCells];
  for (const unsigned value : {10U, 20U, 30U}) {
    std::fill_n(host, kSharedCells, value);
    if (value == 20) {
      launch(shape(next_grid()), increment_shared, device, kSharedCells, value);
    } else {
      launch(shape(next_grid()), increment_stored, stored, value);
    }
    CHECK(cudaDeviceSynchronize());
    EXPECT(all_equal(host, kSharedCells, value + 1));
    neighbour = value;
  }
  std::fill_n(host, kSharedCells, 5U);
  check_around_replay([&] { EXPECT(all_equal(host, kSharedCells, 5) && neighbour == 30); });
  CHECK(cudaFree(stored));
}

static void mapped() {
  unsigned* buffer = mapped_zeros(kBufferWords);
  take_turns(buffer, buffer);
  CHECK(cudaFreeHost(buffer));
}

static void registered() {
  auto* buffer = static_cast<unsigned*>(std::aligned_alloc(kBufferBytes, kBufferBytes));
  std::fill_n(buffer, kBufferWords, 0U);
  CHECK(cudaHostRegister(buffer, kBufferBytes, cudaHostRegisterMapped));
  unsigned* device = nullptr;
  CHECK(cudaHostGetDevicePointer(&device, buffer, 0));
  take_turns(buffer, device);
  CHECK(cudaHostUnregister(buffer));
  std::free(buffer);
}

static void managed() {
  unsigned* buffer = nullptr;
  CHECK(cudaMallocManaged(&buffer, kBufferBytes));
  take_turns(buffer, buffer);
  CHECK(cudaFree(buffer));
}

static void beside_blocked_thread() {
  std::promise<void> finished;
  std::thread sleeper([future = finished.get_future()] { future.wait(); });
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  mapped();
  finished.set_value();
  sleeper.join();
}

// The thread notices if its word is ever rewound, or if the kernel's words ever go back.
static void beside_writing_thread() {
  Cells shared{mapped_zeros(kBufferWords), kSharedCells};
  DeviceCells device_only;
  std::atomic<bool> started{false};
  std::atomic<bool> stop{false};
  bool disturbed = false;
  std::thread writer([&] {
    volatile unsigned* words = shared.data;
    unsigned highest = 0;
    for (unsigned count = 0; !stop; ++count) {
      const unsigned seen = words[0];
      if (words[kSharedCells] != count || seen < highest) disturbed = true;
      highest = seen;
      words[kSharedCells] = count + 1;
      started = true;
    }
  });
  while (!started) std::this_thread::yield();
  for (int round = 0; round < 2; ++round) {
    device_only.step();
    shared.step(nullptr, increment_shared);
  }
  shared.verify();
  device_only.verify();
  stop = true;
  writer.join();
  EXPECT(!disturbed);
  CHECK(cudaFreeHost(shared.data));
}

static void step_hidden(unsigned* cells) {
  for (unsigned value = 0; value < 2; ++value)
    launch(shape(next_grid()), increment_hidden, ~reinterpret_cast<std::uint64_t>(cells), value);
  Cells{cells, kSharedCells, 2}.verify();
}

static void hidden_managed_variable() { step_hidden(managed_of_other_module()); }
static void hidden_device_variable() { step_hidden(variable_of_other_module()); }

static void hidden_from_another_context() {
  unsigned* pinned = mapped_zeros(kBufferWords);
  unsigned* migrating = nullptr;
  CHECK(cudaMallocManaged(&migrating, kBufferBytes));
  std::fill_n(migrating, kBufferWords, 0U);
  {
    const OwnContext other;
    step_hidden(pinned);
    step_hidden(migrating);
  }
  CHECK(cudaFree(migrating));
  CHECK(cudaFreeHost(pinned));
}

// The GPU faults if kprof looks at it.
static void mapping_for_the_host_alone() {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_HOST_NUMA, 0};
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  DeviceCells cells;
  std::size_t size = 0;
  CUdeviceptr address = 0;
  CUmemGenericAllocationHandle handle = 0;
  CHECK(cuMemGetAllocationGranularity(&size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  CHECK(cuMemAddressReserve(&address, size, 0, 0, 0));
  CHECK(cuMemCreate(&handle, size, &properties, 0));
  CHECK(cuMemMap(address, size, 0, handle, 0));
  CHECK(cuMemSetAccess(address, size, &access, 1));
  cells.steps(2);
  cells.verify();
  CHECK(cuMemUnmap(address, size));
  CHECK(cuMemRelease(handle));
}

int main(int argc, char** argv) {
  return run_scenarios(
      argc, argv,
      {SCENARIO(mapped), SCENARIO(registered), SCENARIO(managed), SCENARIO(beside_blocked_thread),
       SCENARIO(beside_writing_thread), SCENARIO(hidden_managed_variable), SCENARIO(hidden_device_variable),
       SCENARIO(hidden_from_another_context), SCENARIO(mapping_for_the_host_alone)});
}
