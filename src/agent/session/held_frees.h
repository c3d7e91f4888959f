#pragma once

#include <array>

#include "agent/memory/address_space.h"
#include "common/cuda/driver.h"

namespace kprof::agent {

// Device memory that the application has freed and an open window may still use. It stays in the address
// space until it is released.
class HeldFrees {
 public:
  enum class Way : std::uint8_t { at_once, in_stream };
  // Whether the driver lets the agent take a free of that way over.
  enum class Verdict : std::uint8_t { untried, possible, impossible };

  HeldFrees(const Driver& driver, AddressSpace& space) : driver_(driver), space_(space) {}

  Verdict& verdict(Way way) { return verdicts_[static_cast<std::size_t>(way)]; }
  bool holds(Address address) const;
  std::uint64_t bytes() const { return bytes_; }

  void add(Range range);
  // For memory that is the application's again, or gone.
  void forget(Address start);
  // Forgets what the address space no longer has.
  void forget_lost();
  // The GPU must be idle, with a context current and no window open.
  void release();

 private:
  const Driver& driver_;
  AddressSpace& space_;
  std::map<Address, std::uint64_t> sizes_;
  std::uint64_t bytes_ = 0;
  std::array<Verdict, 2> verdicts_{};
};

}  // namespace kprof::agent
