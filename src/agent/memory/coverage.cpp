#include "agent/memory/coverage.h"

namespace kprof::agent {

Coverage choose_coverage(const Reach& reach, std::uint64_t room, std::uint64_t span) {
  std::vector<std::pair<std::uint64_t, const Reach::Allocation*>> by_size;
  std::uint64_t total = 0;
  for (const Reach::Allocation& allocation : reach.device) {
    by_size.emplace_back(total_size(allocation.ranges), &allocation);
    total += by_size.back().first;
  }
  std::ranges::sort(by_size, [](auto left, auto right) { return left.first < right.first; });

  Coverage coverage{.truncated = total > room};
  std::vector<const Reach::Allocation*> too_large;
  std::uint64_t entries = 0;
  for (const auto& [size, allocation] : by_size) {
    if (size <= (coverage.truncated ? room / 2 : room)) {
      coverage.ranges.insert(coverage.ranges.end(), allocation->ranges.begin(), allocation->ranges.end());
      room -= size;
    } else {
      too_large.push_back(allocation);
      entries += allocation->entries.size();
    }
  }
  for (const Reach::Allocation* allocation : too_large) {
    // Half the room stays free, since a stretch is rounded out to whole blocks.
    const std::uint64_t stretch = std::clamp<std::uint64_t>(room / 2 / entries, 1, span);
    for (const Address entry : allocation->entries) {
      for (const Range& range : allocation->ranges) {
        const Range piece = Range::at(entry, stretch).clipped_to(range);
        if (!piece.empty()) coverage.ranges.push_back(piece);
      }
    }
  }
  return coverage;
}

}  // namespace kprof::agent
