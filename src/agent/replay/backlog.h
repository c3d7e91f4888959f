#pragma once

#include "agent/replay/gpu.h"

namespace kprof::agent {

// Work that is queued in one stream behind something that has stalled, so that no checkpoint can come first.
// Instead the stream itself copies all memory when it gets that far.
class Backlog {
 public:
  // Call before the call of `first` runs. Throws Refusal and OutOfRoom.
  Backlog(GpuMemory& gpu, BlockStore& store, std::span<const Range> memory, std::uint64_t block_size,
          const Work& first);
  Backlog(Backlog&&) = delete;
  ~Backlog() { release(); }

  // Whether a copy of device memory is all that the work needs before it runs.
  static bool can_hold(const Work& work);

  // Sorted.
  const std::vector<Range>& memory() const { return memory_; }
  // Overwrites that memory with the copy. The GPU must be idle.
  void put_in_place() const;

  std::vector<Work> works;
  bool is_growing = true;  // nothing else has been issued since the first

 private:
  void release();

  GpuMemory& gpu_;
  BlockStore& store_;
  std::vector<Range> memory_;
  std::vector<Transfer> copies_;
  Guard copying_;
};

}  // namespace kprof::agent
