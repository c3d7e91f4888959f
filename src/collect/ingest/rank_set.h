#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace kprof::collect {

// The ranks that --ranks selects. The default is all of them.
class RankSet {
 public:
  RankSet() = default;
  // Each part is "3" or "4-7". Throws UserError.
  explicit RankSet(const std::vector<std::string>& parts);

  bool is_everything() const { return spans_.empty(); }
  // A process with no rank, -1, is always selected.
  bool selects(std::int32_t rank) const;

 private:
  std::vector<std::pair<std::uint64_t, std::uint64_t>> spans_;
};

}  // namespace kprof::collect
