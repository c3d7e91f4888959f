// Allocations, other than those of the virtual memory API.

#include <array>

#include "agent/host/process.h"
#include "agent/intercept/call.h"

namespace kprof::agent {
namespace {

constexpr const char* kShared = "memory shared with another process";
constexpr const char* kExternal = "memory shared with another API or device";

// Tracks what `range()` gives once the call has succeeded.
template <class GetRange>
After track(const Call& call, Region region, GetRange range) {
  if (const Context* context = call.current_context()) region.owner = context->owner();
  return on_success([&space = call.session.space, region, range] {
    Region found = region;
    found.range = range();
    space.add(found);
  });
}

constexpr Region kDevice{.is_plain = true};

After allocate(const Call& call, const cuMemAlloc_v2_params& params) {
  call.session.make_room(params.bytesize);
  return track(call, kDevice, [params] { return Range::at(*params.dptr, params.bytesize); });
}

After allocate_pitched(const Call& call, const cuMemAllocPitch_v2_params& params) {
  constexpr std::size_t kMostPadding = 512;
  call.session.make_room((params.WidthInBytes + kMostPadding) * params.Height);
  return track(call, kDevice, [params] { return Range::at(*params.dptr, *params.pPitch * params.Height); });
}

After allocate_managed(const Call& call, const cuMemAllocManaged_params& params) {
  const Context* context = call.current_context();
  if (context != nullptr && context->gpu.host_access().locks_managed) call.session.close_windows();
  if (params.flags != CU_MEM_ATTACH_GLOBAL) call.session.program.has_attached_memory = true;
  return track(call, {.kind = Kind::managed}, [params] { return Range::at(*params.dptr, params.bytesize); });
}

After attach_managed(const Call& call, const cuStreamAttachMemAsync_params& params) {
  if (params.flags != CU_MEM_ATTACH_GLOBAL) call.session.program.has_attached_memory = true;
  return {};
}

constexpr auto allocate_pinned = [](const Call& call, const auto& params) {
  return track(call, {.kind = Kind::pinned, .is_plain = true},
               [params] { return Range::at(reinterpret_cast<Address>(*params.pp), params.bytesize); });
};

// A pool belongs to a device or to the host, not to a context.
constexpr auto allocate_from_pool = [](const Call& call, const auto& params) -> After {
  if (!call.target(params.hStream)) return {};
  call.session.make_room(params.bytesize);
  return on_success([&session = call.session, params] {
    unsigned type = CU_MEMORYTYPE_DEVICE;
    unsigned managed = 0;
    int device = 0;
    std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                          CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    std::array<void*, 3> values{&type, &managed, &device};
    session.driver.cuPointerGetAttributes(attributes.size(), attributes.data(), values.data(), *params.dptr);
    const Kind unmanaged = type == CU_MEMORYTYPE_HOST ? Kind::pinned : Kind::device;
    const Kind kind = managed != 0 ? Kind::managed : unmanaged;
    // A pool of the application's own may have a limit, or be destroyed.
    session.space.add({.range = Range::at(*params.dptr, params.bytesize),
                       .kind = kind,
                       .owner = {.device = device},
                       .is_plain = kind == Kind::device && !session.program.has_own_pools});
  });
};

After register_host(const Call& call, const cuMemHostRegister_v2_params& params) {
  const bool foreign = (params.Flags & CU_MEMHOSTREGISTER_IOMEMORY) != 0 ||
                       host_mapping_at(reinterpret_cast<Address>(params.p)).shared;
  const auto range = [&driver = call.session.driver, params] {
    return Range::at(device_address_of(driver, params.p), params.bytesize);
  };
  // An audit sees a write to a shared mapping, and tells it from another process's.
  const bool opaque = foreign || (params.Flags & CU_MEMHOSTREGISTER_READ_ONLY) != 0;
  return track(
      call,
      {.kind = foreign ? Kind::foreign : Kind::pinned, .what = "a shared host mapping", .opaque = opaque},
      range);
}

After create_pool(const Call& call) {
  call.session.program.has_own_pools = true;
  return {};
}

// Exported memory can change under a replay, and a replay would be seen.
After share(const Call& call, Range range, const char* what) {
  call.session.close_windows();
  return on_success(
      [&space = call.session.space, range, what] { space.set_kind(range, Kind::foreign, what); });
}

After open_imported(const Call& call, const CUdeviceptr* address) {
  const auto range = [&driver = call.session.driver, address] {
    CUdeviceptr base = *address;
    std::size_t size = 1;
    driver.cuMemGetAddressRange(&base, &size, *address);
    return Range::at(base, size);
  };
  return track(call, {.kind = Kind::foreign, .what = kShared}, range);
}

// The application sizes its allocations from this, and gets the agent's memory back when it needs it.
After report_free_memory(const Call& call, const cuMemGetInfo_v2_params& params) {
  const Context* context = call.current_context();
  if (context == nullptr || params.free == nullptr) return {};
  call.session.release_counters(Patience::glance);
  return on_success([&session = call.session, device = context->owner().device, free = params.free] {
    *free += session.borrowed_bytes(device);
  });
}

}  // namespace

Address device_address_of(const Driver& driver, void* host) {
  auto address = reinterpret_cast<CUdeviceptr>(host);
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_DEVICE_POINTER;
  CUdeviceptr on_device = 0;
  void* value = &on_device;
  driver.cuPointerGetAttributes(1, &attribute, &value, address);
  return on_device != 0 ? on_device : address;
}

void add_allocation_handlers(Handlers& handlers) {
  handlers.insert({
      KPROF_ON(cuMemAlloc_v2, allocate),
      KPROF_ON(cuMemAllocPitch_v2, allocate_pitched),
      KPROF_ON(cuMemAllocManaged, allocate_managed),
      KPROF_ON(cuStreamAttachMemAsync, attach_managed),
      KPROF_ON(cuMemAllocHost_v2, allocate_pinned),
      KPROF_ON(cuMemHostAlloc, allocate_pinned),
      KPROF_ON(cuMemAllocAsync, allocate_from_pool),
      KPROF_ON(cuMemAllocFromPoolAsync, allocate_from_pool),
      KPROF_ON(cuMemHostRegister_v2, register_host),
      KPROF_ON(cuMemGetInfo_v2, report_free_memory),
      {"cuMemPoolCreate", create_pool},
      KPROF_DO(cuIpcGetMemHandle, share(call, Range::at(params.dptr, 1), kShared)),
      KPROF_DO(cuMemPoolExportPointer, share(call, Range::at(params.ptr, 1), kShared)),
      KPROF_DO(cuMemGetHandleForAddressRange, share(call, Range::at(params.dptr, params.size), kExternal)),
      KPROF_DO(cuIpcOpenMemHandle, open_imported(call, params.pdptr)),
      KPROF_DO(cuIpcOpenMemHandle_v2, open_imported(call, params.pdptr)),
      KPROF_DO(cuMemPoolImportPointer, open_imported(call, params.ptr_out)),
      KPROF_DO(cuExternalMemoryGetMappedBuffer,
               track(call, {.kind = Kind::foreign, .what = kExternal},
                     [params] { return Range::at(*params.devPtr, params.bufferDesc->size); })),
      KPROF_ON(cuGraphicsResourceGetMappedPointer_v2,
               [](const Call& call, const auto& params) {
                 if (params.pDevPtr == nullptr) return After();
                 // Opaque, because it stays tracked once it is unmapped.
                 return track(call, {.kind = Kind::foreign, .what = kExternal, .opaque = true}, [params] {
                   return Range::at(*params.pDevPtr, params.pSize != nullptr ? *params.pSize : 1);
                 });
               }),
  });
}

}  // namespace kprof::agent
