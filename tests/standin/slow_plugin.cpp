// Holds the loader's lock for longer than a window stays open without a launch, and then calls CUDA, as a
// library does that registers its kernels.

#include <cuda.h>

#include <chrono>
#include <cstdlib>
#include <thread>

namespace {

[[gnu::constructor]] void start() {
  std::this_thread::sleep_for(std::chrono::milliseconds(2600));
  if (cuCtxSynchronize() != CUDA_SUCCESS) std::abort();
}

}  // namespace
