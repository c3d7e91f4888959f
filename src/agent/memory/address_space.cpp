#include "agent/memory/address_space.h"

#include <set>

namespace kprof::agent {

void AddressSpace::add(Region region) {
  if (region.range.empty()) return;
  remove(region.range);
  if (region.group == 0) region.group = region.range.begin;
  has_had_shared_memory_ = has_had_shared_memory_ || region.kind >= Kind::pinned;
  regions_.emplace(region.range.begin, region);
  ++version_;
  region.is_plain ? added_.push_back(region) : added_.clear();
}

std::span<const Region> AddressSpace::added_since(std::uint64_t version) const {
  const std::uint64_t changes = version_ - version;
  return std::span(added_).last(changes <= added_.size() ? changes : 0);
}

std::vector<Region> AddressSpace::remove(Range range) {
  std::vector<Region> removed = overlapping(range);
  for (const Region& region : removed) regions_.erase(region.range.begin);
  version_ += removed.size();
  if (!removed.empty()) added_.clear();
  return removed;
}

void AddressSpace::remove_context(const void* context) {
  added_.clear();
  version_ +=
      std::erase_if(regions_, [&](const auto& entry) { return entry.second.owner.context == context; });
}

void AddressSpace::set_kind(Range range, Kind kind, const char* what) {
  for (Region region : overlapping(range)) {
    if (region.kind == Kind::foreign || region.kind == kind) continue;
    region.opaque = region.opaque || region.kind == Kind::pinned;
    region.is_plain = false;
    region.kind = kind;
    region.what = what;
    add(region);
  }
}

const Region* AddressSpace::find(Address address) const {
  const auto after = regions_.upper_bound(address);
  if (after == regions_.begin()) return nullptr;
  const Region& region = std::prev(after)->second;
  return region.range.contains(address) ? &region : nullptr;
}

std::uint64_t AddressSpace::bytes_around(std::span<const Address> addresses) const {
  std::set<Address> counted;
  std::uint64_t bytes = 0;
  for (const Address address : addresses) {
    const Region* own = find(address);
    if (own == nullptr || !counted.insert(own->group != 0 ? own->group : own->range.begin).second) continue;
    if (own->group == 0) bytes += own->range.size();
    // A group is named by the start of its reservation.
    for (auto other = regions_.lower_bound(own->group);
         own->group != 0 && other != regions_.end() && other->second.group == own->group; ++other) {
      bytes += other->second.range.size();
    }
  }
  return bytes;
}

bool AddressSpace::can_replay_across_copy_to(Address address) const {
  const Region* region = find(address);
  return region == nullptr || (region->kind != Kind::constant && region->kind != Kind::read_only);
}

std::vector<Region> AddressSpace::overlapping(Range range) const {
  const Region* first = find(range.begin);
  std::vector<Region> found;
  for (auto entry = regions_.lower_bound(first != nullptr ? first->range.begin : range.begin);
       entry != regions_.end() && entry->first < range.end; ++entry) {
    found.push_back(entry->second);
  }
  return found;
}

}  // namespace kprof::agent
