#pragma once

#include <map>

#include "collect/host/binary.h"
#include "collect/host/perf_rings.h"

namespace kprof::host {

struct NativeStack {
  struct Frame {
    const Binary* binary;   // null for code that has no file
    std::uint64_t address;  // within its current instruction, as linked
  };
  std::vector<Frame> frames;  // innermost first
  bool is_whole = false;
  bool is_in_kernel = false;
};

// The code of one process. The binaries must outlive it.
class CodeMap {
 public:
  struct Mapping {
    std::uint64_t end;
    std::uint64_t offset;
    Binary* binary;
  };

  // In place of whatever was there.
  void map(std::uint64_t start, const Mapping& mapping);
  // `stack` is a copy from the stack pointer upwards. Goes as far as that and the binaries' tables lead.
  NativeStack unwind(Registers registers, std::span<const std::uint8_t> stack) const;

 private:
  std::map<std::uint64_t, Mapping> mappings_;  // by their starts
};

}  // namespace kprof::host
