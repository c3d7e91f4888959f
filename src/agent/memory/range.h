#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <span>
#include <vector>

namespace kprof::agent {

// An address as the GPU sees it.
using Address = std::uint64_t;

struct Range {
  Address begin = 0;
  Address end = 0;

  static Range at(Address begin, std::uint64_t size) { return {begin, begin + size}; }
  std::uint64_t size() const { return end - begin; }
  bool empty() const { return end <= begin; }
  bool contains(Address address) const { return address >= begin && address < end; }
  Range clipped_to(Range other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
  auto operator<=>(const Range&) const = default;
};

inline std::uint64_t total_size(std::span<const Range> ranges) {
  std::uint64_t size = 0;
  for (const Range& range : ranges) size += range.size();
  return size;
}

// The last block of a range may be shorter.
inline std::vector<Range> cut_into_blocks(std::span<const Range> ranges, std::uint64_t block_size) {
  std::vector<Range> blocks;
  for (const Range& range : ranges) {
    for (Address begin = range.begin; begin < range.end; begin += block_size)
      blocks.push_back(Range::at(begin, block_size).clipped_to(range));
  }
  return blocks;
}

inline void insert_in_order(std::vector<Range>& ranges, Range range) {
  ranges.insert(std::ranges::upper_bound(ranges, range), range);
}

}  // namespace kprof::agent
