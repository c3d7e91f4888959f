#include "agent/session/held_frees.h"

#include <utility>

namespace kprof::agent {

bool HeldFrees::holds(Address address) const {
  const Region* region = sizes_.empty() ? nullptr : space_.find(address);
  return region != nullptr && sizes_.contains(region->range.begin);
}

void HeldFrees::add(Range range) {
  sizes_[range.begin] = range.size();
  bytes_ += range.size();
}

void HeldFrees::forget(Address start) {
  if (const auto entry = sizes_.extract(start)) bytes_ -= entry.mapped();
}

void HeldFrees::forget_lost() {
  for (const auto& [start, size] : std::map(sizes_)) {
    if (space_.find(start) == nullptr) forget(start);
  }
}

void HeldFrees::release() {
  bytes_ = 0;
  for (const auto& [start, size] : std::exchange(sizes_, {})) {
    space_.remove(Range::at(start, size));
    if (driver_.cuMemFree(start) != CUDA_SUCCESS) verdicts_.fill(Verdict::impossible);
  }
}

}  // namespace kprof::agent
