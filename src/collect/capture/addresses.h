#pragma once

#include "common/cuda/driver.h"
#include "report/store/capture_file.h"

namespace kprof::capture {

// Gives a capture's allocations device memory at the addresses that they had. It lasts until the process
// ends.
class Addresses {
 public:
  explicit Addresses(const std::vector<wire::Buffer>& buffers) : buffers_(buffers) {}

  // Call before CUDA starts. False if this process's own mappings are there, or will soon grow into them.
  bool are_clear() const;
  // Call before there is a context, which takes addresses of its own. False if the driver would not give
  // them.
  bool reserve(const Driver& driver) const;
  // Throws DriverError.
  void map(const Driver& driver, int device) const;

 private:
  using Span = std::pair<std::uint64_t, std::uint64_t>;

  std::vector<Span> covering(std::uint64_t alignment) const;

  const std::vector<wire::Buffer>& buffers_;
};

}  // namespace kprof::capture
