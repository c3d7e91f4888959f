#pragma once

#include <array>
#include <set>

#include "agent/program/functions.h"

namespace kprof::agent {

// Memory that the application has freed, and modules that it has unloaded, which an open window may still
// use. The agent goes on tracking them until they are released.
class HeldFrees {
 public:
  enum class Way : std::uint8_t { at_once, in_stream, pinned, module };
  // Whether the driver lets the agent take a free of that way over.
  enum class Verdict : std::uint8_t { untried, possible, impossible };

  HeldFrees(const Driver& driver, AddressSpace& space, Functions& functions)
      : driver_(driver), space_(space), functions_(functions) {}

  Verdict& verdict(Way way) { return verdicts_[static_cast<std::size_t>(way)]; }
  bool is_empty() const { return regions_.empty() && modules_.empty(); }
  bool holds(Address address) const;
  bool holds(CUmodule module) const { return modules_.contains(module); }
  std::uint64_t device_bytes() const { return device_bytes_; }
  bool has_room_for_pinned(std::uint64_t size) const;
  bool has_room_for_module() const;

  void add(const Region& region);
  void add(CUmodule module) { modules_.insert(module); }
  // For what is the application's again, or gone.
  void forget(Address start);
  void forget(CUmodule module) { modules_.erase(module); }
  // Call when a context has ended.
  void forget_lost();
  // The GPU must be idle, with a context current and no window open.
  void release();

 private:
  std::uint64_t& bytes_of(const Region& region) {
    return region.kind == Kind::pinned ? pinned_bytes_ : device_bytes_;
  }

  const Driver& driver_;
  AddressSpace& space_;
  Functions& functions_;
  std::map<Address, Region> regions_;
  std::set<CUmodule> modules_;
  std::uint64_t device_bytes_ = 0;
  std::uint64_t pinned_bytes_ = 0;
  std::array<Verdict, 4> verdicts_{};
};

}  // namespace kprof::agent
