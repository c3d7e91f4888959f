#include "standin/programs/buffer.h"

#include <algorithm>
#include <stdexcept>

namespace {

// No address is near another plus or minus this.
constexpr std::uint64_t kKey = 0x5a5a'0000'0000'0000;

}  // namespace

Buffer::Buffer(std::string kind, std::size_t bytes) : size(bytes), kind_(std::move(kind)) {
  allocate();
  if (kind_ == "flag") {
    std::fill_n(reinterpret_cast<char*>(address), size, 0);
    create_event();
    return;
  }
  const std::vector<char> zeros(size);
  CHECK(cuMemcpy(address, reinterpret_cast<CUdeviceptr>(zeros.data()), size));
  store_addresses();
}

Buffer::Buffer(CUdeviceptr variable, std::size_t bytes) : address(variable), size(bytes) {
  store_addresses();
}

void Buffer::allocate() {
  void* host = nullptr;
  if (kind_ == "device" || kind_ == "exported") {
    CHECK(cuMemAlloc(&address, size));
    if (CUipcMemHandle handle; kind_ == "exported") CHECK(cuIpcGetMemHandle(&handle, address));
  } else if (kind_ == "pool") {
    CHECK(cuMemAllocAsync(&address, size, nullptr));
  } else if (kind_ == "mapping") {
    map();
  } else if (kind_ == "managed" || kind_ == "attached") {
    CHECK(cuMemAllocManaged(&address, size, is_managed() ? CU_MEM_ATTACH_GLOBAL : CU_MEM_ATTACH_HOST));
  } else if (kind_ == "pinned" || kind_ == "flag") {
    CHECK(cuMemHostAlloc(&host, size, CU_MEMHOSTALLOC_DEVICEMAP));
  } else if (kind_ == "registered" || kind_ == "pageable") {
    host = std::aligned_alloc(4096, ((size / 4096) + 1) * 4096);
    if (kind_ == "registered") CHECK(cuMemHostRegister(host, size, CU_MEMHOSTREGISTER_DEVICEMAP));
  } else {
    throw std::invalid_argument(kind_);
  }
  if (host != nullptr) address = reinterpret_cast<CUdeviceptr>(host);
}

void Buffer::map() {
  const CUmemAllocationProp properties{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                       .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle handle = 0;
  CHECK(cuMemGetAllocationGranularity(&size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  CHECK(cuMemAddressReserve(&address, size, 0, 0, 0));
  CHECK(cuMemCreate(&handle, size, &properties, 0));
  CHECK(cuMemMap(address, size, 0, handle, 0));
  CHECK(cuMemSetAccess(address, size, &access, 1));
}

void Buffer::store_addresses() {
  for (const std::uint64_t word : {std::uint64_t{address}, std::uint64_t{address} - kKey}) {
    CHECK(cuMemAlloc(&stored_.emplace_back(), sizeof word));
    CHECK(cuMemcpy(stored_.back(), reinterpret_cast<CUdeviceptr>(&word), sizeof word));
  }
  create_event();
}

void Buffer::create_event() {
  CHECK(cuEventCreate(&used, CU_EVENT_DISABLE_TIMING));
  CHECK(cuEventRecord(used, nullptr));
}

void Buffer::free(CUstream stream) const {
  if (kind_ == "pool") {
    CHECK(cuStreamWaitEvent(stream, used, 0));
    return CHECK(cuMemFreeAsync(address, stream));
  }
  CHECK(cuEventSynchronize(used));
  void* host = reinterpret_cast<void*>(address);
  if (kind_ == "mapping") return CHECK(cuMemUnmap(address, size));
  if (kind_ == "pinned" || kind_ == "flag") return CHECK(cuMemFreeHost(host));
  if (kind_ != "registered") return CHECK(cuMemFree(address));
  CHECK(cuMemHostUnregister(host));
  std::free(host);
}

Route Buffer::route(const std::string& way) const {
  const auto words = static_cast<std::uint32_t>(size / 4);
  const auto less = [&](std::uint64_t offset) { return Route{address - offset, offset, 0, words}; };
  if (way == "direct") return less(0);
  if (way == "end") return less(-size);
  if (way == "before") return less(4);
  if (way == "encoded") return less(kKey);
  if (way == "stored") return {stored_[0], 0, 1, words};
  if (way == "stored_encoded") return {stored_[1], kKey, 1, words};
  throw std::invalid_argument(way);
}

volatile std::uint32_t& Buffer::sample(unsigned index) const {
  return *reinterpret_cast<std::uint32_t*>(address + sample_offset(size / 4, index));
}
