#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/wire/records.h"

namespace kprof::analysis {

// A CUdevice_attribute; empty if the driver did not give it.
std::optional<int> device_attribute(const wire::Device& device, int attribute);

// 90 for 9.0; 0 if unknown.
int compute_capability(const wire::Device& device);

inline double volume(const wire::Dim3& size) { return static_cast<double>(size[0]) * size[1] * size[2]; }

// How many of a launch's blocks fit on one SM, and how many each resource alone would allow.
struct Occupancy {
  int blocks = 0;
  int limit_blocks = 0;
  int limit_registers = 0;
  int limit_shared_memory = 0;
  int limit_warps = 0;
  int warps_per_block = 0;
  int max_warps = 0;
  int allocated_registers_per_thread = 0;
  std::uint64_t allocated_shared_bytes = 0;
};

// By the toolkit's occupancy calculator; empty for a GPU that it does not know.
std::optional<Occupancy> occupancy(const wire::Device& device, const wire::Launch& launch);

// The blocks on one SM. The driver also knows the kernel's barriers and cache preference, so its answer wins.
std::optional<int> resident_blocks(const wire::Launch& launch, const std::optional<Occupancy>& calculated);

// What keeps an SM from holding more warps: "registers", "shared memory, blocks", ... or "none" at 100%.
std::string limiter(const Occupancy& calculated, int resident_blocks);

}  // namespace kprof::analysis
