#pragma once

#include <span>
#include <vector>

#include "agent/memory/range.h"

namespace kprof::agent {

using Hash = std::uint64_t;

struct Transfer {
  Address from = 0;
  Address to = 0;  // 0: only hash
  std::uint64_t size = 0;
};

// As many as one kernel makes.
inline constexpr std::size_t kTransfersAtOnce = 16384;

enum class Place : std::uint8_t { device, host };

// All that snapshots need from a GPU. Calls are synchronous, and are made only while the GPU is idle.
class GpuMemory {
 public:
  virtual ~GpuMemory() = default;

  // Copies, and returns the hash of each transfer's bytes.
  virtual std::vector<Hash> transfer(std::span<const Transfer> transfers) = 0;
  // For each of the sorted, disjoint `targets`, the lowest aligned word in `haystack` that points into it, or
  // 0.
  virtual std::vector<Address> lowest_pointers(std::span<const Range> haystack,
                                               std::span<const Range> targets) = 0;

  // Whether this context's kernels may read and write memory that another context allocated, or none did.
  virtual bool can_use(Address address) = 0;

  // What kprof may still take without starving the application.
  virtual std::uint64_t spare_device_bytes() = 0;
  // Returns 0 if there is no such memory.
  virtual Address allocate(Place place, std::uint64_t size) = 0;
  virtual void release(Place place, Address address) noexcept = 0;

  // State with no address (surfaces) has a linear mirror among the tracked regions. These bring the mirrors
  // up to date, and write them back.
  virtual void read_into_mirrors() {}
  virtual void write_from_mirrors() {}
};

}  // namespace kprof::agent
