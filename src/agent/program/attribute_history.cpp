#include "agent/program/attribute_history.h"

#include <algorithm>
#include <span>

#include "common/base/scope_exit.h"

namespace kprof::agent {
namespace {

// Every replayed launch looks through them.
constexpr std::size_t kMostChanges = 1024;
// Whatever value this one has can be set again, which is not so for those of clusters.
constexpr CUfunction_attribute kSharedLimit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;

}  // namespace

bool AttributeHistory::add(CUfunction function, CUfunction_attribute attribute, int earlier, Way way) {
  const auto is_set_otherwise = [&](const Change& other) {
    return other.function == function && other.way != way;
  };
  if (attribute != kSharedLimit || changes_.size() >= kMostChanges ||
      std::ranges::any_of(changes_, is_set_otherwise)) {
    return false;
  }
  changes_.push_back({function, earlier, way});
  return true;
}

void AttributeHistory::forget() {
  forgotten_ = now();
  changes_.clear();
}

CUresult AttributeHistory::set(const Change& change, int value) const {
  const auto& [handle, device] = change.way;
  return device ? driver_.cuKernelSetAttribute(kSharedLimit, value, static_cast<CUkernel>(handle), *device)
                : driver_.cuFuncSetAttribute(static_cast<CUfunction>(handle), kSharedLimit, value);
}

void AttributeHistory::as_of(Moment moment, CUfunction function, const std::function<void()>& launch) const {
  const auto later = std::span(changes_).subspan(std::max(moment, forgotten_) - forgotten_);
  const auto next = std::ranges::find(later, function, &Change::function);
  if (next == later.end()) return launch();
  const char* action = "giving a kernel its earlier limit of shared memory";
  int present = 0;
  driver_.check(driver_.cuFuncGetAttribute(&present, kSharedLimit, function), action);
  if (present == next->earlier) return launch();
  driver_.check(set(*next, next->earlier), action);
  const ScopeExit put_back([&] { set(*next, present); });
  launch();
}

}  // namespace kprof::agent
