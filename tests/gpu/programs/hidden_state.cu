// State that no pointer argument or allocation call reveals: arrays, the device heap, printf's buffer.

#include "scenario.cuh"

constexpr unsigned kWidth = 64;
constexpr unsigned kHeight = 5;
constexpr std::size_t kRowBytes = kWidth * sizeof(unsigned);
constexpr std::size_t kHeapCells = 256;

__managed__ unsigned managed_cells[kThreads];

__global__ void increment_managed(unsigned expected) { increment_cells(managed_cells, kThreads, expected); }

__global__ void increment_surface(cudaSurfaceObject_t surface, unsigned expected) {
  const int x = static_cast<int>(threadIdx.x * sizeof(unsigned));
  const int y = static_cast<int>(blockIdx.x);
  trap_unless(surf2Dread<unsigned>(surface, x, y) == expected);
  surf2Dwrite(expected + 1, surface, x, y);
}

__global__ void expect_texture(cudaTextureObject_t texture, unsigned expected) {
  trap_unless(tex2D<unsigned>(texture, static_cast<float>(threadIdx.x), static_cast<float>(blockIdx.x)) ==
              expected);
}

__global__ void allocate_on_heap(unsigned** stored) {
  trap_unless(*stored == nullptr);
  *stored = static_cast<unsigned*>(malloc(kHeapCells * sizeof(unsigned)));
  trap_unless(*stored != nullptr);
  for (std::size_t i = 0; i < kHeapCells; ++i) (*stored)[i] = 0;
}

// Writes the heap without calling malloc or free itself.
__global__ void increment_on_heap(unsigned* const* stored, unsigned expected) {
  increment_cells(*stored, kHeapCells, expected);
}

__global__ void free_on_heap(unsigned** stored, unsigned* result) {
  trap_unless(*stored != nullptr);
  for (std::size_t i = 0; i < kHeapCells; ++i) result[i] = (*stored)[i];
  printf("the heap held %u\n", (*stored)[0]);
  free(*stored);
  *stored = nullptr;
}

__global__ void increment_and_print(unsigned* cells, std::size_t count, unsigned expected) {
  increment_cells(cells, count, expected);
  if (blockIdx.x == 0 && threadIdx.x == 0) printf("the device saw %u\n", expected);
}

__global__ void print_and_stay_busy(std::uint64_t nanoseconds) {
  printf("the device is busy\n");
  stay_busy(nanoseconds);
}

__global__ void print_numbers() {
  constexpr unsigned kEach = 4;
  const unsigned first = ((blockIdx.x * blockDim.x) + threadIdx.x) * kEach;
  for (unsigned number = first; number < first + kEach; ++number) printf("number %u\n", number);
}

class Array {
 public:
  Array() {
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<unsigned>();
    CHECK(cudaMallocArray(&array_, &format, kWidth, kHeight, cudaArraySurfaceLoadStore));
  }
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array() { CHECK(cudaFreeArray(array_)); }

  cudaResourceDesc resource() const {
    cudaResourceDesc description{};
    description.resType = cudaResourceTypeArray;
    description.res.array.array = array_;
    return description;
  }
  void fill(unsigned value) const {
    const std::vector<unsigned> host(std::size_t{kWidth} * kHeight, value);
    CHECK(cudaMemcpy2DToArray(array_, 0, 0, host.data(), kRowBytes, kRowBytes, kHeight,
                              cudaMemcpyHostToDevice));
  }
  void verify(unsigned value) const {
    check_around_replay([&] {
      std::vector<unsigned> host(std::size_t{kWidth} * kHeight);
      CHECK(cudaMemcpy2DFromArray(host.data(), kRowBytes, array_, 0, 0, kRowBytes, kHeight,
                                  cudaMemcpyDeviceToHost));
      EXPECT(all_equal(host.data(), host.size(), value));
    });
  }

 private:
  cudaArray_t array_ = nullptr;
};

static void surface() {
  const Array array;
  array.fill(10);
  const cudaResourceDesc resource = array.resource();
  cudaSurfaceObject_t object = 0;
  CHECK(cudaCreateSurfaceObject(&object, &resource));
  for (const unsigned expected : {10U, 11U})
    launch(shape(kHeight, kWidth), increment_surface, object, expected);
  array.verify(12);
  CHECK(cudaDestroySurfaceObject(object));
}

static void texture() {
  const Array array;
  const cudaResourceDesc resource = array.resource();
  const cudaTextureDesc nearest_texel{};
  cudaTextureObject_t object = 0;
  CHECK(cudaCreateTextureObject(&object, &resource, &nearest_texel, nullptr));
  for (const unsigned value : {10U, 20U}) {
    array.fill(value);
    launch(shape(kHeight, kWidth), expect_texture, object, value);
  }
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaDestroyTextureObject(object));
  array.verify(20);
}

static void device_printf() {
  DeviceCells cells;
  cells.step(nullptr, increment_and_print);
  cells.step();
  cells.step(nullptr, increment_and_print);
  cells.verify();
  CHECK(cudaDeviceSynchronize());
}

// These two give the driver time or cause to print on its own thread, while the kernel runs.
static void printf_of_long_kernel() {
  launch(shape(1, 1), print_and_stay_busy, std::uint64_t{150'000'000});
  CHECK(cudaDeviceSynchronize());
  end_window();
}

static void printf_of_many_lines() {
  launch(shape(256), print_numbers);
  CHECK(cudaDeviceSynchronize());
  end_window();
}

// The other context's line may still be in the driver's buffer when the window is replayed.
static void printf_in_two_contexts() {
  DeviceCells primary_cells;
  const OwnContext own;
  Cells own_cells{device_zeros(kCells)};
  own_cells.step(nullptr, increment_and_print);
  own.leave();
  primary_cells.step(nullptr, increment_and_print);
  primary_cells.verify();
  own.enter();
  own_cells.verify();
}

static void device_heap() {
  unsigned** stored = device_zeros<unsigned*>(1);
  const Cells result{device_zeros(kHeapCells), kHeapCells, 2};
  launch(shape(1, 1), allocate_on_heap, stored);
  for (const unsigned expected : {0U, 1U}) launch(shape(next_grid()), increment_on_heap, stored, expected);
  launch(shape(1, 1), free_on_heap, stored, result.data);
  result.verify();
  CHECK(cudaFree(stored));
  CHECK(cudaFree(result.data));
}

static void managed_variable() {
  CHECK(cudaDeviceSynchronize());
  for (const unsigned value : {10U, 20U}) {
    std::fill_n(managed_cells, kThreads, value);
    launch(shape(next_grid()), increment_managed, value);
    CHECK(cudaDeviceSynchronize());
  }
  check_around_replay([] { EXPECT(all_equal(managed_cells, kThreads, 21)); });
}

int main(int argc, char** argv) {
  return run_scenarios(argc, argv,
                       {SCENARIO(surface), SCENARIO(texture), SCENARIO(device_printf),
                        SCENARIO(printf_of_long_kernel), SCENARIO(printf_of_many_lines),
                        SCENARIO(printf_in_two_contexts), SCENARIO(device_heap), SCENARIO(managed_variable)});
}
