#include "agent/program/kernel_launch.h"

#include <array>
#include <cstring>

namespace kprof::agent {
namespace {

constexpr std::size_t kLargestLikelyArgument = 64;
constexpr std::size_t kMostArgumentBytes = 32768;

bool may_be_address(std::uint64_t word) { return word >= 4096 && word >> 57 == 0; }

// These would signal or overwrite something of the application's at every replay.
bool has_side_effect(CUlaunchAttributeID id) {
  return id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT || id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT ||
         id == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE;
}

}  // namespace

KernelLaunch::KernelLaunch(std::shared_ptr<const Function> function, const CUlaunchConfig& config,
                           void** parameters, void** extra)
    : function_(std::move(function)),
      config_(config),
      packed_(parameters == nullptr && extra != nullptr),
      obstacle_(function_->obstacle) {
  for (const CUlaunchAttribute& attribute :
       std::span(config.attrs, config.attrs != nullptr ? config.numAttrs : 0)) {
    if (!has_side_effect(attribute.id)) attributes_.push_back(attribute);
  }
  if (packed_) {
    copy_packed_arguments(extra);
    return;
  }
  for (std::size_t index = 0; parameters != nullptr && index < function_->parameters.size(); ++index) {
    const auto [offset, size] = function_->parameters[index];
    arguments_.resize(std::max(arguments_.size(), offset + size));
    if (parameters[index] != nullptr) std::memcpy(arguments_.data() + offset, parameters[index], size);
  }
}

void KernelLaunch::copy_packed_arguments(void** extra) {
  const std::uint8_t* buffer = nullptr;
  std::size_t size = 0;
  for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      buffer = static_cast<const std::uint8_t*>(extra[1]);
    } else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE && extra[1] != nullptr) {
      size = *static_cast<const std::size_t*>(extra[1]);
    } else {
      obstacle_ = "its arguments are passed in a way unknown to kprof";
    }
  }
  if (buffer != nullptr && size <= kMostArgumentBytes) arguments_.assign(buffer, buffer + size);
}

void KernelLaunch::add_words(std::size_t begin, std::size_t end, std::vector<Address>& pointers) const {
  end = std::min(end, arguments_.size());
  for (std::size_t offset = (begin + 7) / 8 * 8; offset + 8 <= end; offset += 8) {
    Address word = 0;
    std::memcpy(&word, &arguments_[offset], sizeof word);
    if (may_be_address(word)) pointers.push_back(word);
  }
}

void KernelLaunch::add_pointers(std::vector<Address>& pointers) const {
  add_words(0, arguments_.size(), pointers);
  pointers.insert(pointers.end(), function_->variables.begin(), function_->variables.end());
}

std::vector<Address> KernelLaunch::likely_pointers() const {
  std::vector<Address> pointers;
  for (const auto [offset, size] : function_->parameters) {
    if (size <= kLargestLikelyArgument) add_words(offset, offset + size, pointers);
  }
  return pointers;
}

void KernelLaunch::describe(const Driver& driver, wire::Launch& record) const {
  // The driver gives a thread this many, however few the compiler asked for.
  constexpr int kFewestRegisters = 16;
  const auto attribute = [&](CUfunction_attribute which) {
    int value = 0;
    driver.cuFuncGetAttribute(&value, which, function_->handle);
    return value;
  };
  record.grid = shape().grid;
  record.block = shape().block;
  record.cluster[0] = attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
  record.cluster[1] = attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT);
  record.cluster[2] = attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH);
  record.registers_per_thread = std::max(attribute(CU_FUNC_ATTRIBUTE_NUM_REGS), kFewestRegisters);
  record.static_shared_bytes = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  record.dynamic_shared_bytes = config_.sharedMemBytes;
  record.local_bytes_per_thread = function_->local_bytes;
  record.max_threads_per_block = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  record.max_dynamic_shared_bytes = attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  record.shared_carveout = attribute(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
  const auto threads = static_cast<int>(config_.blockDimX * config_.blockDimY * config_.blockDimZ);
  if (int blocks = 0; driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(
                          &blocks, function_->handle, threads, config_.sharedMemBytes) == CUDA_SUCCESS) {
    record.driver_blocks_per_sm = blocks;
  }
  for (const CUlaunchAttribute& given : attributes_) {
    if (given.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) {
      record.cooperative = given.value.cooperative != 0;
    } else if (given.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
      record.cluster = {given.value.clusterDim.x, given.value.clusterDim.y, given.value.clusterDim.z};
    } else if (given.id == CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) {
      record.shared_carveout = static_cast<std::int32_t>(given.value.sharedMemCarveout);
    }
  }
}

void KernelLaunch::issue(const Driver& driver, CUstream stream) const {
  // The driver only reads through these pointers.
  auto* arguments = const_cast<std::uint8_t*>(arguments_.data());
  CUlaunchConfig config = config_;
  config.hStream = stream;
  config.attrs = const_cast<CUlaunchAttribute*>(attributes_.data());
  config.numAttrs = attributes_.size();

  std::size_t size = arguments_.size();
  std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, arguments, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                             CU_LAUNCH_PARAM_END};
  std::vector<void*> parameters;
  if (!packed_) {
    for (const Function::Parameter& parameter : function_->parameters)
      parameters.push_back(arguments + parameter.offset);
  }
  CUfunction handle = function_->replayed_as != nullptr ? function_->replayed_as : function_->handle;
  driver.check(driver.cuLaunchKernelEx(&config, handle, parameters.data(),
                                       packed_ && size > 0 ? extra.data() : nullptr),
               "repeating a launch");
}

}  // namespace kprof::agent
