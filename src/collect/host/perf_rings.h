#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/base/error.h"
#include "common/base/unique_fd.h"

namespace kprof::host {

// Of a thread in user mode.
struct Registers {
  std::uint64_t instruction = 0;
  std::uint64_t stack = 0;
  std::optional<std::uint64_t> frame;
  std::optional<std::uint64_t> link;  // only Arm has one
};

struct PerfRecord {
  // `leaving` has the registers of a thread that is about to be switched out.
  enum Kind { sample, leaving, switched_in, preempted, blocked, forked, exited, renamed, executed, mapped };
  Kind kind = sample;
  std::uint64_t time = 0;  // nanoseconds of CLOCK_MONOTONIC
  std::int32_t pid = 0;
  std::int32_t tid = 0;
  std::uint32_t core = 0;
  std::int32_t parent_pid = 0;  // these two of the thread that forked
  std::int32_t parent_tid = 0;
  std::string name;           // of the thread, or the mapped file
  std::uint64_t address = 0;  // these three of executable code
  std::uint64_t length = 0;
  std::uint64_t offset = 0;
  Registers registers;
  bool is_in_kernel = false;
  std::vector<std::uint8_t> stack;  // from the stack pointer upwards
};

// The kernel's records of the programs that this thread starts from now on, and of their descendants.
class PerfRings {
 public:
  // With a period of 0 there are no samples. Throws Fault, with the kernel's reason.
  explicit PerfRings(std::uint64_t period_ns);
  PerfRings(PerfRings&&) = delete;

  // In order of time. Later ones are kept back, since another core's earlier ones may be missing yet.
  std::vector<PerfRecord> take_until(std::uint64_t time);
  std::uint64_t take_losses();

  std::uint32_t cores() const { return static_cast<std::uint32_t>(rings_.size()); }
  bool sees_kernel() const { return sees_kernel_; }

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(void* memory) const;
  };
  struct Ring {
    UniqueFd event;
    UniqueFd leavings;
    std::unique_ptr<void, Unmap> memory;
  };

  bool map_rings(std::size_t bytes);
  void drain(const Ring& ring);
  void parse(std::span<const std::uint8_t> bytes);

  bool sees_kernel_ = true;
  std::vector<Ring> rings_;
  std::vector<PerfRecord> waiting_;
  std::vector<std::uint8_t> joined_;  // a record that wraps around
  std::uint64_t losses_ = 0;
};

}  // namespace kprof::host
