#pragma once

#include <span>
#include <vector>

#include "agent/memory/block_store.h"

namespace kprof::agent {

struct SnapshotSizes {
  std::uint64_t block = 256 << 10;  // a power of two
  std::uint64_t slab = 64 << 20;
  // Of an allocation too large to save whole, the most that is saved from a pointer onwards.
  std::uint64_t span = std::uint64_t{1} << 30;
  // Earlier states may take this much room beyond a second copy of the covered blocks.
  std::uint64_t history = std::uint64_t{4} << 30;
  // Up to this much pinned memory is looked at around every launch, which takes 0.1 ms on PCIe 5.
  std::uint64_t watched_pinned = 4 << 20;
  // Hashing this many blocks that nothing uses takes about a millisecond. Fewer are not worth leaving out.
  std::size_t idle_blocks = 8192;
  // From a pointer onwards, this much counts as in use.
  std::uint64_t near = 64 << 20;
};

// Thrown when the store cannot hold what has to be saved.
struct OutOfRoom {
  std::uint64_t bytes_needed;
};

// The states that memory had at a series of checkpoints. Every tracked block is hashed at each checkpoint;
// *covered* blocks are also saved, once for each content they have had, and only those can be restored.
class Snapshot {
 public:
  using Checkpoint = std::uint32_t;

  // With `holds_mirrors`, the state behind GpuMemory's mirrors is saved and restored with them.
  Snapshot(GpuMemory& gpu, BlockStore& store, std::uint64_t block_size, bool holds_mirrors = false);
  Snapshot(Snapshot&&) = delete;
  ~Snapshot() { clear(); }

  // Some of the blocks, by number. Valid until the tracked memory changes.
  using Blocks = std::vector<std::size_t>;

  // Sets the tracked memory, as sorted and disjoint ranges. Blocks that stay keep their history. Returns
  // whether it has changed.
  bool track(std::span<const Range> ranges);
  // Also tracks memory that nothing has used yet, as if `latest` had seen it.
  void track_too(std::span<const Range> ranges, Checkpoint latest);
  // Saves the blocks that overlap `ranges`, now and at every later checkpoint.
  void cover(std::span<const Range> ranges);
  void uncover_all();

  // The room that covering `ranges` would add.
  std::uint64_t uncovered_bytes(std::span<const Range> ranges) const;
  std::uint64_t covered_bytes() const { return covered_bytes_; }
  // Whether some block differs between two checkpoints.
  bool has_history() const;

  Blocks all_blocks() const;
  Blocks covered_blocks() const;
  // The covered ones that differ between two checkpoints or lie in `ranges`.
  Blocks blocks_in_use(std::span<const Range> ranges) const;
  std::size_t block_count() const { return blocks_.size(); }

  struct Changes {
    Checkpoint checkpoint;
    std::vector<Range> changed;  // since the checkpoint before
    std::vector<Range> lost;     // those of them whose earlier content is not saved
  };
  Changes checkpoint() { return checkpoint(all_blocks()); }
  // Takes the other blocks to be unchanged.
  Changes checkpoint(const Blocks& looked_at);
  // Returns the bytes that still differ from the checkpoint because they were never saved.
  // Asks the GPU for as many transfers whatever has changed, some of them empty: CUPTI matches the ranges of
  // different passes by how many kernels, measured or not, came before them.
  std::uint64_t restore(Checkpoint checkpoint) { return restore(checkpoint, all_blocks()); }
  std::uint64_t restore(Checkpoint checkpoint, const Blocks& looked_at);
  // The bytes of the blocks that differ from the checkpoint.
  std::uint64_t compare(Checkpoint checkpoint);
  // Drops all but the latest state, which spares the next checkpoint from copying unchanged blocks.
  void forget_history();
  // Drops the states after `kept` and before the latest.
  void forget_between(Checkpoint kept);
  // Drops everything.
  void clear();

 private:
  struct Version {
    Checkpoint since;
    Hash hash;
    Address slot;  // 0: not saved
  };
  struct Block {
    Range range;
    bool covered = false;
    std::vector<Version> versions;
  };

  template <class List>
  static auto overlapping(List& blocks, Range range);
  // Null if the block was not tracked then.
  static const Version* version_at(const Block& block, Checkpoint checkpoint);
  std::vector<Hash> hash(const Blocks& numbers);
  void save(std::span<Block* const> blocks);
  void drop_versions(Block& block, std::size_t keep_last, std::size_t keep_first = 0);

  GpuMemory& gpu_;
  std::uint64_t block_size_;
  BlockStore& store_;
  bool holds_mirrors_;
  std::vector<Range> tracked_;
  std::vector<Block> blocks_;
  std::uint64_t covered_bytes_ = 0;
  Checkpoint next_ = 0;
};

}  // namespace kprof::agent
