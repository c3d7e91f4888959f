#pragma once

#include <map>
#include <span>
#include <vector>

#include "agent/memory/range.h"

namespace kprof::agent {

enum class Kind : std::uint8_t {
  device,     // only the GPU reads and writes it
  constant,   // the same, but kernels read it through a cache of its own
  read_only,  // kernels cannot write it, so it needs no snapshot
  pinned,     // or registered: the host's memory, which its threads use without a CUDA call
  managed,    // the same, but it migrates to the GPU that uses it
  foreign,    // another process or device may use it at any time: never rewound
};

inline bool is_host_shared(Kind kind) { return kind == Kind::pinned || kind == Kind::managed; }

// Memory belongs to one context, or with a null context to every context of a device.
struct Owner {
  const void* context = nullptr;
  int device = 0;
};

struct Region {
  Range range;
  Kind kind = Kind::device;
  Owner owner;
  // A pointer to one region of a group leads to all of them, as with mappings in one reservation.
  Address group = 0;      // 0: a group of its own
  const char* what = "";  // names foreign memory in reports
  bool opaque = false;    // only the application's own kernels may touch it, as a device's registers
  bool is_plain = false;  // device or pinned memory with no other address, which only its own free releases
};

// Every allocation of the process that a kernel can address.
class AddressSpace {
 public:
  using Regions = std::map<Address, Region>;

  // Replaces any regions it overlaps.
  void add(Region region);
  // Removes and returns the regions that overlap `range`.
  std::vector<Region> remove(Range range);
  void remove_context(const void* context);
  // Changes the kind of the regions that overlap `range`. Foreign memory stays foreign.
  void set_kind(Range range, Kind kind, const char* what = "");

  const Region* find(Address address) const;
  std::vector<Region> overlapping(Range range) const;
  // Of the allocations that hold any of the addresses, and of the others in their groups.
  std::uint64_t bytes_around(std::span<const Address> addresses) const;
  // Read-only memory is in no snapshot. Constant memory is, but only the driver's own copies are promised to
  // reach its cache, so it is rewound no more than a kernel's write demands.
  bool can_replay_across_copy_to(Address address) const;
  const Regions& regions() const { return regions_; }
  // Whether the host or another process could ever use any of it without a CUDA call.
  bool has_had_shared_memory() const { return has_had_shared_memory_; }
  // Changes whenever a region does.
  std::uint64_t version() const { return version_; }
  // The plain regions that were added since that version, if nothing else has changed; otherwise none.
  std::span<const Region> added_since(std::uint64_t version) const;

 private:
  Regions regions_;
  std::vector<Region> added_;  // by the latest changes, one each
  std::uint64_t version_ = 1;
  bool has_had_shared_memory_ = false;
};

}  // namespace kprof::agent
