#include "common/base/suggest.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "common/base/text.h"

namespace kprof {
namespace {

constexpr std::size_t kMostSuggestions = 3;
constexpr std::size_t kMostEdits = 3;

std::size_t edit_distance(const std::string& from, const std::string& to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t best = std::min({row[at] + 1, row[at - 1] + 1, diagonal + (c != to[at - 1])});
      diagonal = std::exchange(row[at], best);
    }
  }
  return row.back();
}

}  // namespace

std::vector<std::string> closest(std::string_view typed, const std::vector<std::string>& candidates) {
  const std::string wanted = lower_case(typed);
  const std::size_t allowed = std::min(kMostEdits, wanted.size() / 3 + 1);
  std::vector<std::pair<std::size_t, std::string>> ranked;
  for (const std::string& candidate : candidates) {
    const std::string name = lower_case(candidate);
    const std::size_t extra = std::max(name.size(), wanted.size()) - std::min(name.size(), wanted.size());
    if (name.find(wanted) != std::string::npos) {
      ranked.emplace_back(extra, candidate);
    } else if (extra <= allowed) {
      if (const std::size_t edits = edit_distance(wanted, name); edits <= allowed)
        ranked.emplace_back(edits, candidate);
    }
  }
  std::ranges::sort(ranked);
  std::vector<std::string> best;
  for (auto& [distance, name] : ranked) {
    if (best.size() < kMostSuggestions) best.push_back(std::move(name));
  }
  return best;
}

}  // namespace kprof
