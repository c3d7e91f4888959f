#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace kprof::agent {

// State that a kernel uses without any API call.
struct KernelTraits {
  bool prints = false;
  bool uses_heap = false;

  KernelTraits& operator|=(KernelTraits other) {
    prints = prints || other.prints;
    uses_heap = uses_heap || other.uses_heap;
    return *this;
  }
  bool operator==(const KernelTraits&) const = default;
};

struct CubinSymbols {
  struct Variable {
    std::string name;
    bool constant = false;
  };

  std::unordered_map<std::string, KernelTraits> kernels;
  std::vector<Variable> variables;  // __device__, __constant__ and __managed__; no string literals
};

// Throws Fault if this is no 64-bit ELF image, or a damaged one.
CubinSymbols read_cubin(std::span<const std::uint8_t> image);
// Whether its code can launch kernels or graphs. False for a damaged image.
bool launches_from_device(std::span<const std::uint8_t> image);

}  // namespace kprof::agent
