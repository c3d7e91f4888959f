#include "model/source/sweeps.h"

#include <numeric>

namespace kprof::source {

std::size_t count_sweeps(const std::vector<Operation>& code, const Activities& activities) {
  constexpr std::uint64_t kMostSweeps = 8;
  std::vector<std::uint64_t> sectors_before(code.size() + 1);
  for (const auto& [index, activity] : activities) {
    if (code.at(index).loads_global) sectors_before[index + 1] = activity.executions.sectors;
  }
  std::partial_sum(sectors_before.begin(), sectors_before.end(), sectors_before.begin());
  const std::uint64_t least = std::max<std::uint64_t>(sectors_before.back() / kMostSweeps, 1);

  std::size_t sweeps = 0;
  std::size_t counted_end = 0;
  for (std::size_t index = 0; index < code.size(); ++index) {
    const std::optional<std::size_t> start = code[index].target;
    if (!start || *start > index || *start < counted_end || code[index].kind == Kind::call) continue;
    if (sectors_before[index + 1] - sectors_before[*start] < least) continue;
    ++sweeps;
    counted_end = index + 1;
  }
  return sweeps;
}

}  // namespace kprof::source
