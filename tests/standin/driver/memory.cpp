// Every kind of memory is a mapping of the host's.

#include "standin/driver/memory.h"

#include <sys/mman.h>

#include <map>
#include <optional>

#include "standin/driver/graphs.h"

namespace standin {
namespace {

struct Allocation {
  std::size_t size = 0;
  Place place = Place::device;
  void* for_gpu = nullptr;  // managed memory is mapped twice, so that the host alone can be locked out
  unsigned long long number = 0;
};

struct Memory {
  std::recursive_mutex mutex;
  std::map<Address, Allocation> allocations;
  unsigned long long made = 0;
  std::uint64_t capacity = setting("MEMORY", std::uint64_t{16} << 30);
  std::uint64_t used = 0;
  int kernels = 0;  // that have not ended
};
Memory& memory = *new Memory;

void* pointer_to(Address address) { return reinterpret_cast<void*>(address); }
Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

Address add(void* bytes, std::size_t size, Place place) {
  const std::lock_guard lock(memory.mutex);
  void* for_gpu = place == Place::managed ? mremap(bytes, 0, size, MREMAP_MAYMOVE) : bytes;
  memory.allocations[address_of(bytes)] = {size, place, for_gpu, ++memory.made};
  if (place == Place::device) memory.used += size;
  return address_of(bytes);
}

std::optional<std::pair<Address, Allocation>> find(Address address) {
  const std::lock_guard lock(memory.mutex);
  const auto after = memory.allocations.upper_bound(address);
  if (after == memory.allocations.begin()) return std::nullopt;
  const auto& [begin, allocation] = *std::prev(after);
  return address < begin + allocation.size ? std::optional(std::pair(begin, allocation)) : std::nullopt;
}

// Copies may use any memory of the host's.
char* as_copies_see(Address address, std::size_t size) {
  return static_cast<char*>(find(address) ? as_kernels_see(address, size).data : pointer_to(address));
}

void protect_managed_memory(int protection) {
  for (const auto& [address, allocation] : memory.allocations) {
    if (allocation.place == Place::managed) mprotect(pointer_to(address), allocation.size, protection);
  }
}

void release_when_idle(Address address) {
  wait_for(all_work());
  release(address);
}

Marks submit_copy(CUstream stream, Address to, Address from, std::size_t size) {
  const Marks marks = submit(stream, CUDA_MEMCPY3D{.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                                                   .srcDevice = from,
                                                   .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                                                   .dstDevice = to,
                                                   .WidthInBytes = size,
                                                   .Height = 1,
                                                   .Depth = 1});
  // The caller may reuse pageable memory as soon as the call returns.
  if (!find(to) || !find(from)) wait_for(marks);
  return marks;
}

}  // namespace

Address allocate(std::size_t size, Place place) {
  const std::lock_guard lock(memory.mutex);
  require(place != Place::device || size <= memory.capacity - memory.used, CUDA_ERROR_OUT_OF_MEMORY);
  const int flags = MAP_ANONYMOUS | MAP_NORESERVE | (place == Place::managed ? MAP_SHARED : MAP_PRIVATE);
  // The spare byte keeps a pointer to the end out of the next allocation.
  void* bytes = mmap(nullptr, size + 1, PROT_READ | PROT_WRITE, flags, -1, 0);
  require(bytes != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
  return add(bytes, size, place);
}

void release(Address address) {
  const std::lock_guard lock(memory.mutex);
  require(memory.allocations.contains(address));
  const Allocation gone = memory.allocations.extract(address).mapped();
  if (gone.place == Place::device) memory.used -= gone.size;
  if (gone.place == Place::managed) munmap(gone.for_gpu, gone.size);
  if (gone.place != Place::registered) munmap(pointer_to(address), gone.size + 1);
}

void free_everything() {
  const std::lock_guard lock(memory.mutex);
  while (!memory.allocations.empty()) release(memory.allocations.begin()->first);
}

Bytes as_kernels_see(Address address, std::size_t size) {
  const auto found = find(address);
  if (!found && has_pageable_access()) return {pointer_to(address), true};
  require(found && address + size <= found->first + found->second.size, CUDA_ERROR_ILLEGAL_ADDRESS);
  const auto& [begin, allocation] = *found;
  return {static_cast<char*>(allocation.for_gpu) + (address - begin),
          allocation.place == Place::pinned || allocation.place == Place::registered};
}

void fill(const CUDA_MEMSET_NODE_PARAMS& memset, Finished& done) {
  done.kind = CUPTI_ACTIVITY_KIND_MEMSET;
  done.is_drivers_kernel = true;
  const std::size_t row_bytes = memset.width * memset.elementSize;
  done.bytes = row_bytes * memset.height;
  for (std::size_t row = 0; row < memset.height; ++row) {
    auto* bytes = static_cast<char*>(as_kernels_see(memset.dst + (row * memset.pitch), row_bytes).data);
    for (std::size_t at = 0; at < row_bytes; at += memset.elementSize)
      std::memcpy(bytes + at, &memset.value, memset.elementSize);
  }
}

void copy(const CUDA_MEMCPY3D& params, Finished& done) {
  done.kind = CUPTI_ACTIVITY_KIND_MEMCPY;
  const std::size_t size = params.WidthInBytes;
  done.bytes = size * params.Height;
  const auto is_on_device = [](Address address) {
    const auto found = find(address);
    return found && found->second.place == Place::device;
  };
  done.is_drivers_kernel = is_on_device(params.dstDevice) && is_on_device(params.srcDevice);
  for (std::size_t row = 0; row < params.Height; ++row) {
    std::memmove(as_copies_see(params.dstDevice + (row * params.dstPitch), size),
                 as_copies_see(params.srcDevice + (row * params.srcPitch), size), size);
  }
}

bool has_pageable_access() {
  static const bool has = setting("PAGEABLE_ACCESS", 0) != 0;
  return has;
}

bool has_concurrent_managed_access() {
  static const bool has = setting("CONCURRENT_MANAGED_ACCESS", 1) != 0;
  return has;
}

std::shared_ptr<void> take_managed_memory() {
  if (has_concurrent_managed_access()) return nullptr;
  const std::lock_guard lock(memory.mutex);
  ++memory.kernels;
  protect_managed_memory(PROT_NONE);
  return {nullptr, [](void* /*nothing*/) {
            const std::lock_guard again(memory.mutex);
            --memory.kernels;
          }};
}

void give_managed_memory_back() {
  if (has_concurrent_managed_access()) return;
  const std::lock_guard lock(memory.mutex);
  if (memory.kernels == 0) protect_managed_memory(PROT_READ | PROT_WRITE);
}

}  // namespace standin

using namespace standin;

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice /*device*/) {
  return QUIET { *bytes = memory.capacity; };
}

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  return TRACED(cuMemGetInfo_v2, free, total) {
    const std::lock_guard lock(memory.mutex);
    *total = memory.capacity;
    *free = memory.capacity - memory.used;
  };
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  return TRACED(cuMemAlloc_v2, address, size) { *address = allocate(size, Place::device); };
}

CUresult cuMemAllocAsync(CUdeviceptr* address, size_t size, CUstream stream) {
  return TRACED(cuMemAllocAsync, address, size, stream) {
    *address = allocate(size, Place::device);
    if (capture_point(stream).graph != nullptr) submit(stream, Allocate{.bytesize = size, .dptr = *address});
  };
}

CUresult cuMemAllocManaged(CUdeviceptr* address, size_t size, unsigned flags) {
  return TRACED(cuMemAllocManaged, address, size, flags) { *address = allocate(size, Place::managed); };
}

CUresult cuMemHostAlloc(void** bytes, size_t size, unsigned flags) {
  return TRACED(cuMemHostAlloc, bytes, size, flags) { *bytes = pointer_to(allocate(size, Place::pinned)); };
}

CUresult cuMemHostRegister(void* bytes, size_t size, unsigned flags) {
  return TRACED(cuMemHostRegister_v2, bytes, size, flags) { add(bytes, size, Place::registered); };
}

CUresult cuMemFree(CUdeviceptr address) {
  cuMemFree_v2_params params{address};
  return serve(CUPTI_DRIVER_TRACE_CBID_cuMemFree_v2, "cuMemFree_v2", &params, [&] {
    if (const Address freed = as_read(address, params.dptr)) release_when_idle(freed);
  });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  cuMemFreeAsync_params params{address, stream};
  return serve(CUPTI_DRIVER_TRACE_CBID_cuMemFreeAsync, "cuMemFreeAsync", &params, [&] {
    if (capture_point(stream).graph != nullptr) {
      submit(stream, Free{address});
    } else if (const Address freed = as_read(address, params.dptr)) {
      enqueue(stream, [freed](Finished&) { release(freed); });
    }
  });
}

CUresult cuMemFreeHost(void* bytes) {
  cuMemFreeHost_params params{bytes};
  return serve(CUPTI_DRIVER_TRACE_CBID_cuMemFreeHost, "cuMemFreeHost", &params,
               [&] { release_when_idle(address_of(as_read(bytes, params.p))); });
}

CUresult cuMemHostUnregister(void* bytes) {
  return TRACED(cuMemHostUnregister, bytes) { release_when_idle(address_of(bytes)); };
}

CUresult cuIpcGetMemHandle(CUipcMemHandle* handle, CUdeviceptr address) {
  return TRACED(cuIpcGetMemHandle, handle, address) { *handle = {}; };
}

// The virtual memory API, where a handle is a number and a mapping an allocation in a reserved place.

CUresult cuMemGetAllocationGranularity(size_t* size, const CUmemAllocationProp* /*properties*/,
                                       CUmemAllocationGranularity_flags /*option*/) {
  return QUIET { *size = 1 << 16; };
}

CUresult cuMemAddressReserve(CUdeviceptr* address, size_t size, size_t alignment, CUdeviceptr wanted,
                             unsigned long long flags) {
  return TRACED(cuMemAddressReserve, address, size, alignment, wanted, flags) {
    *address =
        address_of(mmap(nullptr, size + 1, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | MAP_PRIVATE, -1, 0));
  };
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t size, const CUmemAllocationProp* properties,
                     unsigned long long flags) {
  static std::atomic<CUmemGenericAllocationHandle> handles = 0;
  return TRACED(cuMemCreate, handle, size, properties, flags) { *handle = ++handles; };
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp* properties,
                                                CUmemGenericAllocationHandle /*handle*/) {
  return QUIET { properties->location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}; };
}

CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long flags) {
  return TRACED(cuMemMap, address, size, offset, handle, flags) {
    add(pointer_to(address), size, Place::device);
  };
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc* access, size_t count) {
  return TRACED(cuMemSetAccess, address, size, access, count){};
}

CUresult cuMemGetAccess(unsigned long long* access, const CUmemLocation* /*location*/,
                        CUdeviceptr /*address*/) {
  return QUIET { *access = CU_MEM_ACCESS_FLAGS_PROT_READWRITE; };
}

CUresult cuMemUnmap(CUdeviceptr address, size_t size) {
  return TRACED(cuMemUnmap, address, size) { release(address); };
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** values,
                                CUdeviceptr address) {
  return TRACED(cuPointerGetAttributes, count, attributes, values, address) {
    const auto found = find(address);
    for (unsigned index = 0; found && index < count; ++index) {
      const Place place = found->second.place;
      const auto set = [&]<class Value>(CUpointer_attribute attribute, Value value) {
        if (attributes[index] == attribute) *static_cast<Value*>(values[index]) = value;
      };
      const bool on_host = place == Place::pinned || place == Place::registered;
      set(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
      set(CU_POINTER_ATTRIBUTE_IS_MANAGED, unsigned{place == Place::managed});
      set(CU_POINTER_ATTRIBUTE_BUFFER_ID, found->second.number);
    }
  };
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size) {
  return TRACED(cuMemcpy, to, from, size) { wait_for(submit_copy(nullptr, to, from, size)); };
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return TRACED(cuMemcpyAsync, to, from, size, stream) { submit_copy(stream, to, from, size); };
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return TRACED(cuMemcpyDtoDAsync_v2, to, from, size, stream) { submit_copy(stream, to, from, size); };
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream stream) {
  return TRACED(cuMemcpyHtoDAsync_v2, to, from, size, stream) {
    submit_copy(stream, to, address_of(from), size);
  };
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream stream) {
  return TRACED(cuMemcpyDtoHAsync_v2, to, from, size, stream) {
    submit_copy(stream, address_of(to), from, size);
  };
}

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* params, CUstream stream) {
  return TRACED(cuMemcpy3DAsync_v2, params, stream) { submit(stream, *params); };
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
  return TRACED(cuMemsetD8Async, to, value, count, stream) {
    submit(stream, CUDA_MEMSET_NODE_PARAMS{to, 0, value, sizeof value, count, 1});
  };
}

CUresult cuMemsetD2D32Async(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t height,
                            CUstream stream) {
  return TRACED(cuMemsetD2D32Async, to, pitch, value, width, height, stream) {
    submit(stream, CUDA_MEMSET_NODE_PARAMS{to, pitch, value, sizeof value, width, height});
  };
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
  return TRACED(cuMemsetD32Async, to, value, count, stream) {
    submit(stream, CUDA_MEMSET_NODE_PARAMS{to, 0, value, sizeof value, count, 1});
  };
}
