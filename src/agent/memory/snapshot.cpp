#include "agent/memory/snapshot.h"

#include <numeric>
#include <utility>

#include "common/base/mapped.h"

namespace kprof::agent {
namespace {

std::uint64_t footprint(Range range) { return BlockStore::footprint(range.size()); }

Transfer only_hash(Range range) { return {range.begin, 0, range.size()}; }

}  // namespace

Snapshot::Snapshot(GpuMemory& gpu, BlockStore& store, std::uint64_t block_size, bool holds_mirrors)
    : gpu_(gpu), block_size_(block_size), store_(store), holds_mirrors_(holds_mirrors) {}

template <class List>
auto Snapshot::overlapping(List& blocks, Range range) {
  const auto first = std::ranges::partition_point(
      blocks, [&](const Block& block) { return block.range.end <= range.begin; });
  const auto last = std::partition_point(first, blocks.end(),
                                         [&](const Block& block) { return block.range.begin < range.end; });
  return std::span(first, last);
}

bool Snapshot::track(std::span<const Range> ranges) {
  if (std::equal(ranges.begin(), ranges.end(), tracked_.begin(), tracked_.end())) return false;
  tracked_.assign(ranges.begin(), ranges.end());
  std::vector<Block> earlier = std::exchange(blocks_, {});
  auto candidate = earlier.begin();
  covered_bytes_ = 0;
  for (const Range& piece : cut_into_blocks(ranges, block_size_)) {
    while (candidate != earlier.end() && candidate->range < piece) ++candidate;
    const bool stays = candidate != earlier.end() && candidate->range == piece;
    blocks_.push_back(stays ? std::exchange(*candidate++, {}) : Block{.range = piece});
    if (blocks_.back().covered) covered_bytes_ += footprint(piece);
  }
  for (Block& gone : earlier) drop_versions(gone, 0);
  return true;
}

void Snapshot::track_too(std::span<const Range> ranges, Checkpoint latest) {
  for (const Range& range : ranges) {
    const std::vector<Range> pieces = cut_into_blocks({&range, 1}, block_size_);
    std::vector<Block> added;
    for (const Hash content : gpu_.transfer(mapped(pieces, only_hash)))
      added.push_back({.range = pieces[added.size()], .versions = {{latest, content, 0}}});
    blocks_.insert(std::ranges::upper_bound(blocks_, range, {}, &Block::range), added.begin(), added.end());
    insert_in_order(tracked_, range);
  }
}

Snapshot::Blocks Snapshot::all_blocks() const {
  Blocks numbers(blocks_.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

Snapshot::Blocks Snapshot::covered_blocks() const {
  Blocks numbers = all_blocks();
  std::erase_if(numbers, [this](std::size_t number) { return !blocks_[number].covered; });
  return numbers;
}

Snapshot::Blocks Snapshot::blocks_in_use(std::span<const Range> ranges) const {
  std::vector<Range> sorted(ranges.begin(), ranges.end());
  std::ranges::sort(sorted);
  auto next = sorted.begin();
  Address used_until = 0;
  Blocks numbers;
  for (const std::size_t number : covered_blocks()) {
    const Block& block = blocks_[number];
    for (; next != sorted.end() && next->begin < block.range.end; ++next)
      used_until = std::max(used_until, next->end);
    const bool is_constant = block.versions.size() == 1 && block.versions.front().since == 0;
    if (!is_constant || block.range.begin < used_until) numbers.push_back(number);
  }
  return numbers;
}

std::uint64_t Snapshot::uncovered_bytes(std::span<const Range> ranges) const {
  std::uint64_t size = 0;
  for (const Range& range : ranges) {
    for (const Block& block : overlapping(blocks_, range)) size += block.covered ? 0 : footprint(block.range);
  }
  return size;
}

void Snapshot::cover(std::span<const Range> ranges) {
  std::vector<Block*> unsaved;
  for (const Range& range : ranges) {
    for (Block& block : overlapping(blocks_, range)) {
      if (std::exchange(block.covered, true)) continue;
      covered_bytes_ += footprint(block.range);
      if (!block.versions.empty()) unsaved.push_back(&block);
    }
  }
  save(unsaved);
}

void Snapshot::uncover_all() {
  for (Block& block : blocks_) {
    block.covered = false;
    drop_versions(block, 0);
  }
  covered_bytes_ = 0;
}

bool Snapshot::has_history() const {
  return std::ranges::any_of(blocks_, [](const Block& block) { return block.versions.size() > 1; });
}

Snapshot::Changes Snapshot::checkpoint(const Blocks& looked_at) {
  const std::vector<Hash> hashes = hash(looked_at);
  Changes changes{.checkpoint = next_++};
  std::vector<Block*> unsaved;
  for (std::size_t index = 0; index < looked_at.size(); ++index) {
    Block& block = blocks_[looked_at[index]];
    if (block.versions.empty() || block.versions.back().hash != hashes[index]) {
      if (changes.checkpoint == 0) drop_versions(block, 0);
      if (!block.versions.empty()) changes.changed.push_back(block.range);
      if (!block.versions.empty() && block.versions.back().slot == 0) changes.lost.push_back(block.range);
      block.versions.push_back({changes.checkpoint, hashes[index], 0});
    }
    if (block.covered && block.versions.back().slot == 0) unsaved.push_back(&block);
  }
  save(unsaved);
  return changes;
}

// A copy counts only if it has the content that the latest checkpoint saw.
void Snapshot::save(std::span<Block* const> blocks) {
  std::uint64_t expected = 0;
  for (const Block* block : blocks) expected += footprint(block->range);
  const std::uint64_t needed = store_.taken() + expected;
  std::vector<Transfer> transfers;
  for (const Block* block : blocks) {
    const Address slot = store_.take(block->range.size(), expected);
    if (slot == 0) {
      for (const Transfer& transfer : transfers) store_.give_back(transfer.to, transfer.size);
      throw OutOfRoom{needed};
    }
    transfers.push_back({block->range.begin, slot, block->range.size()});
    expected -= footprint(block->range);
  }
  if (transfers.empty()) return;
  const std::vector<Hash> hashes = gpu_.transfer(transfers);
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    Version& version = blocks[index]->versions.back();
    if (hashes[index] == version.hash) {
      version.slot = transfers[index].to;
    } else {
      store_.give_back(transfers[index].to, transfers[index].size);
    }
  }
}

const Snapshot::Version* Snapshot::version_at(const Block& block, Checkpoint checkpoint) {
  const auto later = std::ranges::upper_bound(block.versions, checkpoint, {}, &Version::since);
  return later == block.versions.begin() ? nullptr : &*std::prev(later);
}

std::uint64_t Snapshot::restore(Checkpoint checkpoint, const Blocks& looked_at) {
  const std::vector<Hash> hashes = hash(looked_at);
  std::vector<Transfer> transfers;
  std::uint64_t differing = 0;
  for (std::size_t index = 0; index < looked_at.size(); ++index) {
    const Block& block = blocks_[looked_at[index]];
    const Version* wanted = version_at(block, checkpoint);
    if (wanted == nullptr) continue;
    const std::uint64_t changed = wanted->hash != hashes[index] ? block.range.size() : 0;
    if (wanted->slot == 0) {
      differing += changed;
    } else {
      transfers.push_back({wanted->slot, block.range.begin, changed});
    }
  }
  gpu_.transfer(transfers);
  if (holds_mirrors_) gpu_.write_from_mirrors();
  return differing;
}

std::uint64_t Snapshot::compare(Checkpoint checkpoint) {
  const std::vector<Hash> hashes = hash(all_blocks());
  std::uint64_t differing = 0;
  for (std::size_t index = 0; index < blocks_.size(); ++index) {
    const Version* wanted = version_at(blocks_[index], checkpoint);
    if (wanted != nullptr && wanted->hash != hashes[index]) differing += blocks_[index].range.size();
  }
  return differing;
}

void Snapshot::forget_history() {
  for (Block& block : blocks_) {
    drop_versions(block, 1);
    if (!block.versions.empty()) block.versions.back().since = 0;
  }
  next_ = 0;
}

void Snapshot::forget_between(Checkpoint kept) {
  for (Block& block : blocks_) {
    const auto later = std::ranges::upper_bound(block.versions, kept, {}, &Version::since);
    drop_versions(block, 1, later - block.versions.begin());
  }
}

void Snapshot::clear() {
  uncover_all();
  tracked_.clear();
  blocks_ = {};
  next_ = 0;
}

std::vector<Hash> Snapshot::hash(const Blocks& numbers) {
  if (holds_mirrors_) gpu_.read_into_mirrors();
  return gpu_.transfer(
      mapped(numbers, [this](std::size_t number) { return only_hash(blocks_[number].range); }));
}

void Snapshot::drop_versions(Block& block, std::size_t keep_last, std::size_t keep_first) {
  if (block.versions.size() <= keep_first + keep_last) return;
  const auto first = block.versions.begin() + static_cast<std::ptrdiff_t>(keep_first);
  const auto last = block.versions.end() - static_cast<std::ptrdiff_t>(keep_last);
  for (const Version& version : std::span(first, last)) {
    if (version.slot != 0) store_.give_back(version.slot, block.range.size());
  }
  block.versions.erase(first, last);
}

}  // namespace kprof::agent
