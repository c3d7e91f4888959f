#pragma once

#include <algorithm>
#include <functional>
#include <vector>

namespace kprof {

// What `convert`, a function or a member, gives for each item.
template <class Items, class Convert>
auto mapped(Items&& items, Convert convert) {
  std::vector<std::decay_t<std::invoke_result_t<Convert, std::ranges::range_reference_t<Items>>>> results;
  results.reserve(std::size(items));
  std::ranges::transform(items, std::back_inserter(results), convert);
  return results;
}

inline constexpr auto kKeys = [](const auto& entry) { return entry.first; };
inline constexpr auto kValues = [](const auto& entry) { return entry.second; };

}  // namespace kprof
