#include "agent/replay/backlog.h"

#include "common/base/mapped.h"

namespace kprof::agent {

Backlog::Backlog(GpuMemory& gpu, BlockStore& store, std::span<const Range> memory, std::uint64_t block_size,
                 const Work& first)
    : gpu_(gpu), store_(store), memory_(memory.begin(), memory.end()) {
  const std::vector<Range> blocks = cut_into_blocks(memory, block_size);
  if (blocks.size() > kTransfersAtOnce) throw Refusal{wire::SkipReason::gpu_busy};
  const std::uint64_t bytes = total_size(memory);
  try {
    for (const Range& block : blocks) {
      const Address slot = store_.take(block.size(), bytes);
      if (slot == 0) throw OutOfRoom{bytes};
      copies_.push_back({block.begin, slot, block.size()});
    }
    copying_ = first.copy_ahead(copies_);
    if (copying_ == nullptr) throw Refusal{wire::SkipReason::gpu_busy};
  } catch (...) {
    release();
    throw;
  }
}

void Backlog::release() {
  copying_.reset();
  for (const Transfer& copy : copies_) store_.give_back(copy.to, copy.size);
}

bool Backlog::can_hold(const Work& work) {
  return work.copy_ahead && !work.isolated && !work.is_borrowed && !work.uses_hidden_state &&
         !work.uses_host_memory;
}

void Backlog::put_in_place() const {
  gpu_.transfer(
      mapped(copies_, [](const Transfer& copy) { return Transfer{copy.to, copy.from, copy.size}; }));
}

}  // namespace kprof::agent
