#pragma once

#include <cstddef>

#include "collect/calibrate/kernels.h"
#include "common/cuda/driver.h"

namespace kprof::calibrate {

// Runs and times the microbenchmark kernels in the current context, with which its resources go.
// Every member throws DriverError.
class Bench {
 public:
  Bench(const SharedLibrary& library, const Driver& driver, unsigned sm_count, std::size_t data_bytes);

  // Null if this GPU's code has no such kernel.
  CUfunction find(const char* name) const;
  // The blocks that the GPU holds at once.
  unsigned full_grid(CUfunction kernel) const;
  std::size_t data_bytes() const { return data_bytes_; }

  struct Job {
    CUfunction kernel = nullptr;
    unsigned blocks = 1;
    unsigned threads = kBlockThreads;
    unsigned size = 1;
    std::size_t offset = 0;  // in the data
  };
  double nanoseconds(const Job& job, unsigned steps) const;

 private:
  const Driver& driver_;
  decltype(&cuEventElapsedTime) elapsed_time_;
  unsigned sm_count_;
  std::size_t data_bytes_;
  CUmodule module_ = nullptr;
  CUdeviceptr data_ = 0;
  CUdeviceptr result_ = 0;
  CUevent start_ = nullptr;
  CUevent end_ = nullptr;
};

}  // namespace kprof::calibrate
