#include "model/analysis/occupancy.h"

#include <cuda.h>
#include <cuda_occupancy.h>

#include <algorithm>
#include <functional>

namespace kprof::analysis {
namespace {

// Keeps the calculator's int arithmetic from overflowing; no real launch comes near.
constexpr std::uint32_t kMaxThreads = 1 << 16;
constexpr std::uint32_t kMaxRegisters = 1 << 10;
constexpr std::uint32_t kMaxSharedBytes = 1 << 28;

cudaOccDeviceProp properties_of(const wire::Device& device) {
  const auto get = std::bind_front(&wire::Device::attribute, &device);
  cudaOccDeviceProp properties;
  properties.computeMajor = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  properties.computeMinor = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  properties.maxThreadsPerBlock = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  properties.maxThreadsPerMultiprocessor = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  properties.regsPerBlock = get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK);
  properties.regsPerMultiprocessor = get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR);
  properties.warpSize = get(CU_DEVICE_ATTRIBUTE_WARP_SIZE);
  properties.sharedMemPerBlock = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  properties.sharedMemPerMultiprocessor = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
  properties.numSms = get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  properties.sharedMemPerBlockOptin = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  properties.reservedSharedMemPerBlock = get(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK);
  return properties;
}

cudaOccFuncAttributes attributes_of(const wire::Launch& launch) {
  cudaOccFuncAttributes attributes;
  attributes.maxThreadsPerBlock = INT_MAX;  // the driver has accepted the launch
  attributes.numRegs = static_cast<int>(launch.registers_per_thread);
  attributes.sharedSizeBytes = launch.static_shared_bytes;
  attributes.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  attributes.maxDynamicSharedSizeBytes =
      std::max(launch.max_dynamic_shared_bytes, launch.dynamic_shared_bytes);
  attributes.numBlockBarriers = 1;
  return attributes;
}

}  // namespace

std::optional<int> device_attribute(const wire::Device& device, int attribute) {
  if (attribute < 0 || attribute >= std::ssize(device.attributes)) return std::nullopt;
  const int value = device.attributes[attribute];
  return value < 0 ? std::nullopt : std::optional(value);
}

int compute_capability(const wire::Device& device) {
  const cudaOccDeviceProp properties = properties_of(device);
  return properties.computeMajor * 10 + properties.computeMinor;
}

std::optional<Occupancy> occupancy(const wire::Device& device, const wire::Launch& launch) {
  if (volume(launch.block) == 0 || volume(launch.block) > kMaxThreads ||
      launch.registers_per_thread > kMaxRegisters ||
      std::max(launch.static_shared_bytes, launch.dynamic_shared_bytes) > kMaxSharedBytes) {
    return std::nullopt;
  }
  const cudaOccDeviceProp properties = properties_of(device);
  const cudaOccFuncAttributes attributes = attributes_of(launch);
  cudaOccDeviceState state;
  state.carveoutConfig = launch.shared_carveout;
  const int threads = static_cast<int>(volume(launch.block));
  cudaOccResult result{};
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &properties, &attributes, &state, threads,
                                              launch.dynamic_shared_bytes) != CUDA_OCC_SUCCESS) {
    return std::nullopt;
  }
  const auto or_block_limit = [&](int limit) { return limit == INT_MAX ? result.blockLimitBlocks : limit; };
  const int warps = (threads + properties.warpSize - 1) / properties.warpSize;
  return Occupancy{
      .blocks = result.activeBlocksPerMultiprocessor,
      .limit_blocks = result.blockLimitBlocks,
      .limit_registers = or_block_limit(result.blockLimitRegs),
      .limit_shared_memory = or_block_limit(result.blockLimitSharedMem),
      .limit_warps = result.blockLimitWarps,
      .warps_per_block = warps,
      .max_warps = properties.maxThreadsPerMultiprocessor / properties.warpSize,
      .allocated_registers_per_thread = result.allocatedRegistersPerBlock / (warps * properties.warpSize),
      .allocated_shared_bytes = result.allocatedSharedMemPerBlock};
}

std::optional<int> resident_blocks(const wire::Launch& launch, const std::optional<Occupancy>& calculated) {
  if (launch.driver_blocks_per_sm > 0) return launch.driver_blocks_per_sm;
  return calculated ? std::optional(calculated->blocks) : std::nullopt;
}

std::string limiter(const Occupancy& calculated, int resident_blocks) {
  if (resident_blocks >= calculated.max_warps / static_cast<double>(calculated.warps_per_block))
    return "none";
  if (resident_blocks != calculated.blocks) return "barriers, clusters or cache preference";
  std::string names;
  const auto add = [&](const char* name, int limit, bool used) {
    if (used && limit == calculated.blocks) names += (names.empty() ? "" : ", ") + std::string(name);
  };
  add("registers", calculated.limit_registers, calculated.allocated_registers_per_thread != 0);
  add("shared memory", calculated.limit_shared_memory, calculated.allocated_shared_bytes != 0);
  add("warps", calculated.limit_warps, true);
  add("blocks", calculated.limit_blocks, true);
  return names;
}

}  // namespace kprof::analysis
