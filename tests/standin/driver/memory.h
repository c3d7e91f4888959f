#pragma once

#include <memory>

#include "standin/driver/api.h"
#include "standin/twin.h"

namespace standin {

enum class Place : std::uint8_t { device, pinned, registered, managed };

Address allocate(std::size_t size, Place place);
void release(Address address);
void free_everything();

struct Bytes {
  void* data;
  bool on_host;
};
// Throws Failure for memory that a kernel cannot use.
Bytes as_kernels_see(Address address, std::size_t size);

void fill(const CUDA_MEMSET_NODE_PARAMS& memset, Finished& done);
void copy(const CUDA_MEMCPY3D& params, Finished& done);

bool has_pageable_access();
// Without it, the host faults on managed memory from any launch until it has seen that all have ended.
bool has_concurrent_managed_access();
// Call at a launch, and keep the result until the kernel has ended.
std::shared_ptr<void> take_managed_memory();
void give_managed_memory_back();

}  // namespace standin
