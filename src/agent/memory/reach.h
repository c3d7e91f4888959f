#pragma once

#include <functional>
#include <unordered_map>

#include "agent/memory/address_space.h"
#include "agent/memory/gpu_memory.h"

namespace kprof::agent {

// The memory that some pointers lead to, directly or through pointers stored in it.
struct Reach {
  struct Allocation {
    std::vector<Range> ranges;
    std::vector<Address> entries;  // the pointers that lead into it
  };

  std::vector<Allocation> device;
  std::vector<Range> host_shared;
  bool has_managed = false;       // among that
  const char* foreign = nullptr;  // set if some of it is foreign: what that is
};

// The memory that is not a context's alone. Each list is sorted.
struct OutsideMemory {
  std::vector<Range> pinned;
  std::vector<Range> managed;
  std::vector<Range> foreign;  // the part that kprof may read
  bool has_more = false;       // there is some that kprof must never write
  bool has_more_on_host = false;
};

// One context's view of the address space. Like a conservative garbage collector, it takes every aligned word
// that points into an allocation for a pointer. That is a guess, on which no program's safety may rest.
class MemoryView {
 public:
  MemoryView(const AddressSpace& space, Owner viewer, GpuMemory& gpu);

  struct Changes {
    std::vector<Range> added;  // new device memory of the context's own
    bool has_others = false;   // in place of those
  };
  // Catches up with the address space.
  Changes refresh();
  // The context's own writable device memory, sorted.
  const std::vector<Range>& device_ranges() const { return device_ranges_; }
  // Whether any memory exists that a replay must not rewind as it pleases.
  bool has_shared_memory() const {
    return !outside_.pinned.empty() || !outside_.managed.empty() || outside_.has_more;
  }
  const OutsideMemory& outside() const { return outside_; }

  // What some foreign memory is, if the process has any.
  const char* foreign_memory() const { return foreign_memory_; }

  // Calls `require_idle` before it reads GPU memory. What it reads is remembered until forget_contents().
  Reach reach(std::span<const Address> pointers, const std::function<void()>& require_idle);
  void forget_contents() { stored_pointers_.clear(); }

 private:
  struct Group {
    Kind kind = Kind::read_only;  // the most restricted among its regions
    const char* what = "";
    std::vector<Range> readable;
    std::vector<Range> writable;
  };

  bool owns(const Region& region) const;
  void add(const Region& region);
  void add_outside(const Region& region, Kind kind, bool own);
  const Region* region_of(Address pointer) const;
  std::vector<Address> scan(const Group& group);

  const AddressSpace& space_;
  Owner viewer_;
  GpuMemory& gpu_;
  std::uint64_t version_ = 0;
  std::unordered_map<Address, Group> groups_;
  std::vector<Range> all_ranges_;
  std::vector<Range> device_ranges_;
  OutsideMemory outside_;
  const char* foreign_memory_ = nullptr;
  std::unordered_map<Address, std::vector<Address>> stored_pointers_;  // by group
};

}  // namespace kprof::agent
