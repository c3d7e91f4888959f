#include "agent/session/held_frees.h"

#include <utility>

namespace kprof::agent {
namespace {

// Pinned memory is looked at around every launch, and only while there is little.
constexpr std::uint64_t kMostPinnedBytes = 1 << 20;
constexpr std::size_t kMostBesidePinned = 1024;
constexpr std::size_t kMostModules = 256;

}  // namespace

bool HeldFrees::holds(Address address) const {
  const Region* region = regions_.empty() ? nullptr : space_.find(address);
  return region != nullptr && regions_.contains(region->range.begin);
}

bool HeldFrees::has_room_for_pinned(std::uint64_t size) const {
  return pinned_bytes_ + size <= kMostPinnedBytes && regions_.size() < kMostBesidePinned;
}

bool HeldFrees::has_room_for_module() const { return modules_.size() < kMostModules; }

void HeldFrees::add(const Region& region) {
  regions_[region.range.begin] = region;
  bytes_of(region) += region.range.size();
}

void HeldFrees::forget(Address start) {
  if (const auto entry = regions_.extract(start)) bytes_of(entry.mapped()) -= entry.mapped().range.size();
}

void HeldFrees::forget_lost() {
  for (const auto& [start, region] : std::map(regions_)) {
    if (space_.find(start) == nullptr) forget(start);
  }
  modules_.clear();
}

void HeldFrees::release() {
  device_bytes_ = pinned_bytes_ = 0;
  const auto expect_success = [this](CUresult result) {
    if (result != CUDA_SUCCESS) verdicts_.fill(Verdict::impossible);
  };
  for (const auto& [start, region] : std::exchange(regions_, {})) {
    space_.remove(region.range);
    expect_success(region.kind == Kind::pinned ? driver_.cuMemFreeHost(reinterpret_cast<void*>(start))
                                               : driver_.cuMemFree(start));
  }
  for (CUmodule module : std::exchange(modules_, {})) {
    functions_.forget_module(module);
    expect_success(driver_.cuModuleUnload(module));
  }
}

}  // namespace kprof::agent
