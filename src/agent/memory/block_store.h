#pragma once

#include <unordered_map>
#include <vector>

#include "agent/memory/gpu_memory.h"

namespace kprof::agent {

// Room for saved blocks: device memory while there is some to spare, then host memory up to a budget.
class BlockStore {
 public:
  BlockStore(GpuMemory& gpu, std::uint64_t host_budget, std::uint64_t slab_size);
  BlockStore(BlockStore&&) = delete;
  ~BlockStore() { release_all(); }

  // The room that a block of `size` bytes takes.
  static std::uint64_t footprint(std::uint64_t size);

  // Returns 0 when there is no room. `expected` is the room about to be taken in all, which sizes new slabs.
  Address take(std::uint64_t size, std::uint64_t expected);
  void give_back(Address slot, std::uint64_t size);
  // Frees every slot, and returns the memory to the driver.
  void release_all() noexcept;

  // Room that can still be taken, on the device alone or with the host's.
  std::uint64_t device_room() const;
  std::uint64_t room() const;
  std::uint64_t taken() const { return taken_; }
  std::uint64_t held(Place place) const;

 private:
  struct Slab {
    Place place;
    Range range;
    Address next;
  };

  bool add_slab(Place place, std::uint64_t room, std::uint64_t least, std::uint64_t wanted);

  GpuMemory& gpu_;
  std::uint64_t host_budget_;
  std::uint64_t slab_size_;
  std::vector<Slab> slabs_;
  std::unordered_map<std::uint64_t, std::vector<Address>> free_slots_;  // by footprint
  std::uint64_t taken_ = 0;
};

}  // namespace kprof::agent
