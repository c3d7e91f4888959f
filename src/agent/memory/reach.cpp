#include "agent/memory/reach.h"

#include <map>
#include <utility>

namespace kprof::agent {
namespace {

// Each moves half of all the others.
constexpr std::size_t kMostAddedInPlace = 64;

}  // namespace

MemoryView::MemoryView(const AddressSpace& space, Owner viewer, GpuMemory& gpu)
    : space_(space), viewer_(viewer), gpu_(gpu) {}

MemoryView::Changes MemoryView::refresh() {
  if (version_ == space_.version()) return {};
  const std::span<const Region> added = space_.added_since(std::exchange(version_, space_.version()));
  if (!added.empty() && added.size() <= kMostAddedInPlace &&
      std::ranges::all_of(added, [this](const Region& region) { return owns(region); })) {
    Changes changes;
    for (const Region& region : added) {
      add(region);
      if (region.kind == Kind::device) changes.added.push_back(region.range);
    }
    return changes;
  }
  groups_.clear();
  all_ranges_.clear();
  device_ranges_.clear();
  outside_ = {};
  foreign_memory_ = nullptr;
  forget_contents();
  for (const auto& [address, region] : space_.regions()) add(region);
  return {.has_others = true};
}

bool MemoryView::owns(const Region& region) const {
  const Owner& owner = region.owner;
  return owner.context != nullptr ? owner.context == viewer_.context : owner.device == viewer_.device;
}

void MemoryView::add(const Region& region) {
  const bool own = owns(region);
  const bool elsewhere = !own && region.kind < Kind::pinned;
  const Kind kind = elsewhere ? Kind::foreign : region.kind;

  Group& group = groups_[region.group];
  if (kind >= Kind::pinned) {
    add_outside(region, kind, own);
    if (kind > group.kind) group.what = elsewhere ? "memory of another context or GPU" : region.what;
    group.kind = std::max(group.kind, kind);
  }
  if (region.kind == Kind::foreign) foreign_memory_ = region.what;
  insert_in_order(all_ranges_, region.range);
  group.readable.push_back(region.range);
  if (kind != Kind::read_only) group.writable.push_back(region.range);
  if (kind < Kind::read_only) insert_in_order(device_ranges_, region.range);
}

void MemoryView::add_outside(const Region& region, Kind kind, bool own) {
  if (kind == Kind::foreign) {
    outside_.has_more = true;
    outside_.has_more_on_host = outside_.has_more_on_host || region.opaque;
    if (own && !region.opaque) outside_.foreign.push_back(region.range);
  } else if (region.opaque ||
             (region.owner.context != viewer_.context && !gpu_.can_use(region.range.begin))) {
    outside_.has_more = outside_.has_more_on_host = true;
  } else {
    insert_in_order(kind == Kind::pinned ? outside_.pinned : outside_.managed, region.range);
  }
}

// A pointer just past an allocation marks the end of a range.
const Region* MemoryView::region_of(Address pointer) const {
  const Region* region = space_.find(pointer);
  return region != nullptr ? region : space_.find(pointer - 1);
}

Reach MemoryView::reach(std::span<const Address> pointers, const std::function<void()>& require_idle) {
  std::map<Address, std::vector<Address>> entries;  // by group
  for (std::vector<Address> pending(pointers.begin(), pointers.end()); !pending.empty();) {
    const Address pointer = pending.back();
    pending.pop_back();
    const Region* region = region_of(pointer);
    if (region == nullptr) continue;
    const Group& group = groups_.at(region->group);
    if (group.kind == Kind::foreign) return {.foreign = group.what};
    std::vector<Address>& known = entries[region->group];
    known.push_back(pointer);
    if (known.size() > 1) continue;
    // The host changes its memory at any time, so what was read from that cannot be remembered.
    if (is_host_shared(group.kind) || !stored_pointers_.contains(region->group)) {
      require_idle();
      stored_pointers_[region->group] = scan(group);
    }
    const std::vector<Address>& stored = stored_pointers_[region->group];
    pending.insert(pending.end(), stored.begin(), stored.end());
  }

  Reach reach;
  for (auto& [id, leading_in] : entries) {
    const Group& group = groups_.at(id);
    if (is_host_shared(group.kind)) {
      reach.has_managed = reach.has_managed || group.kind == Kind::managed;
      reach.host_shared.insert(reach.host_shared.end(), group.writable.begin(), group.writable.end());
    } else if (!group.writable.empty()) {
      reach.device.push_back({group.writable, std::move(leading_in)});
    }
  }
  return reach;
}

std::vector<Address> MemoryView::scan(const Group& group) {
  if (total_size(group.readable) < sizeof(Address)) return {};
  std::vector<Address> found = gpu_.lowest_pointers(group.readable, all_ranges_);
  std::erase(found, 0);
  return found;
}

}  // namespace kprof::agent
