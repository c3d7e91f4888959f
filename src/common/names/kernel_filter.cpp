#include "common/names/kernel_filter.h"

#include <algorithm>
#include <set>

#include "common/base/suggest.h"
#include "common/names/pattern.h"

namespace kprof::names {

KernelFilter::KernelFilter(std::vector<std::string> wanted, NameBase base)
    : wanted_(std::move(wanted)), base_(base) {
  for (const std::string& text : wanted_) tests_.push_back(name_test("--kernel-name", text));
}

bool KernelFilter::selects(const KernelName& kernel) const {
  return tests_.empty() ||
         std::ranges::any_of(tests_, [&](const auto& test) { return test(compared(kernel)); });
}

const std::string& KernelFilter::compared(const KernelName& kernel) const {
  if (base_ == NameBase::function) return kernel.function;
  return base_ == NameBase::demangled ? kernel.demangled : kernel.mangled;
}

Mismatch explain_mismatch(const KernelFilter& filter, const std::vector<KernelName>& seen) {
  Mismatch mismatch{"no kernel matched"};
  for (const std::string& wanted : filter.wanted()) mismatch.cause += " --kernel-name '" + wanted + "'";
  if (filter.wanted().empty()) return mismatch;

  const std::string& first = filter.wanted().front();
  const bool pattern = first.starts_with(kPatternPrefix);
  const std::string text = first.substr(pattern ? kPatternPrefix.size() : 0);
  std::set<std::string> distinct;
  for (const KernelName& kernel : seen) distinct.insert(filter.compared(kernel));
  std::vector<std::string> names = closest(text, {distinct.begin(), distinct.end()});
  mismatch.way_out = names.empty() ? "Seen: " : "Closest: ";
  if (names.empty()) names.assign(distinct.begin(), distinct.end());
  constexpr std::size_t kShown = 5;
  for (std::size_t index = 0; index < std::min(names.size(), kShown); ++index) {
    mismatch.way_out += (index > 0 ? ", " : "") + names[index].substr(0, 200);
  }
  mismatch.way_out += names.size() > kShown ? " and more. " : ". ";
  mismatch.way_out +=
      pattern || text.find_first_of("<:(") != std::string::npos
          ? "To match namespaces and template arguments, use regex: with --kernel-name-base demangled"
          : "For a pattern, write --kernel-name regex:" + text;
  return mismatch;
}

}  // namespace kprof::names
