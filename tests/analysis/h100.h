#pragma once

#include <cuda.h>

#include "common/wire/records.h"

namespace kprof::test {

// The attributes that occupancy depends on, as an H100 SXM reports them.
inline wire::Device h100() {
  wire::Device device{.name = "NVIDIA H100 80GB HBM3",
                      .chip = "GH100",
                      .attributes = std::vector<int>(CU_DEVICE_ATTRIBUTE_MAX)};
  auto& attribute = device.attributes;
  attribute[CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = 9;
  attribute[CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = 132;
  attribute[CU_DEVICE_ATTRIBUTE_WARP_SIZE] = 32;
  attribute[CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = 1024;
  attribute[CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR] = 2048;
  attribute[CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK] = 65536;
  attribute[CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR] = 65536;
  attribute[CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK] = 48 * 1024;
  attribute[CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] = 227 * 1024;
  attribute[CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR] = 228 * 1024;
  attribute[CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK] = 1024;
  return device;
}

inline wire::Launch launch_of(std::uint32_t threads, std::uint32_t registers,
                              std::uint32_t shared_bytes = 0) {
  return {.grid = {1320, 1, 1},
          .block = {threads, 1, 1},
          .registers_per_thread = registers,
          .dynamic_shared_bytes = shared_bytes};
}

}  // namespace kprof::test
