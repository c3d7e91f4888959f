#include "collect/ingest/rank_set.h"

#include <algorithm>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/units.h"

namespace kprof::collect {

RankSet::RankSet(const std::vector<std::string>& parts) {
  for (const std::string& part : parts) {
    const std::size_t dash = part.find('-');
    const auto first = parse_count(trimmed(part.substr(0, dash)));
    const auto last = dash != std::string::npos ? parse_count(trimmed(part.substr(dash + 1))) : first;
    if (!first || !last || *first > *last) {
      throw UserError("--ranks cannot hold '" + part + "'", "Give ranks and ranges of them, such as 0,4-7.");
    }
    spans_.emplace_back(*first, *last);
  }
}

bool RankSet::selects(std::int32_t rank) const {
  const auto holds = [&](const auto& span) {
    return std::cmp_less_equal(span.first, rank) && std::cmp_less_equal(rank, span.second);
  };
  return rank < 0 || is_everything() || std::ranges::any_of(spans_, holds);
}

}  // namespace kprof::collect
