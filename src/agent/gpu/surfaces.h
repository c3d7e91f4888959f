#pragma once

#include <map>

#include "agent/memory/address_space.h"
#include "common/cuda/driver.h"

namespace kprof::agent {

// Kernels write CUDA arrays through surface objects, and arrays have no address to hash or save. Each array
// with a surface therefore gets a linear mirror, which is snapshotted like any allocation.
class Surfaces {
 public:
  Surfaces(const Driver& driver, AddressSpace& space, Owner context);

  // Call with the context current. `parent` is the mipmapped array that `array` is a level of, if any.
  void add(CUarray array, CUmipmappedArray parent);
  // For an array or mipmapped array about to be destroyed.
  void remove(const void* array);

  // Whether some surface has no mirror, so that any kernel may write state that cannot be rewound.
  bool has_hidden_state() const;
  std::vector<Address> mirrors() const;

  void read_into_mirrors(CUstream stream) const;
  void write_from_mirrors(CUstream stream) const;

 private:
  struct Mirror {
    CUmipmappedArray parent = nullptr;
    CUdeviceptr address = 0;  // 0: hidden
    std::size_t row_bytes = 0;
    std::size_t rows = 0;
    std::size_t slices = 0;
  };

  const Driver& driver_;
  AddressSpace& space_;
  Owner context_;
  std::map<CUarray, Mirror> mirrors_;
};

}  // namespace kprof::agent
