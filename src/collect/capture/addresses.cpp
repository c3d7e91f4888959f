#include "collect/capture/addresses.h"

#include <sys/mman.h>

#include <algorithm>

namespace kprof::capture {
namespace {

// The driver takes address space in pieces of this size.
constexpr std::uint64_t kReservationBytes = std::uint64_t{32} << 20;

// New mappings go below the last, and the driver's are large.
constexpr std::uint64_t kRoomAbove = std::uint64_t{32} << 30;

void* pointer_to(std::uint64_t address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr): the address is the point
}

}  // namespace

// The addresses cannot be held meanwhile: the driver never gives out what was mapped when it started.
bool Addresses::are_clear() const {
  constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
  return std::ranges::all_of(covering(kReservationBytes), [](const Span& span) {
    const std::uint64_t size = span.second - span.first + kRoomAbove;
    void* mapped = mmap(pointer_to(span.first), size, PROT_NONE, kFlags, -1, 0);
    if (mapped != MAP_FAILED) munmap(mapped, size);
    return mapped == pointer_to(span.first);
  });
}

std::vector<Addresses::Span> Addresses::covering(std::uint64_t alignment) const {
  std::vector<Span> spans;
  for (const wire::Buffer& buffer : buffers_) {
    if (!buffer.variable.empty()) continue;
    const std::uint64_t begin = buffer.address / alignment * alignment;
    if (spans.empty() || spans.back().second < begin) spans.emplace_back(begin, begin);
    spans.back().second = (buffer.address + buffer.size + alignment - 1) / alignment * alignment;
  }
  return spans;
}

bool Addresses::reserve(const Driver& driver) const {
  return std::ranges::all_of(covering(kReservationBytes), [&](const Span& span) {
    CUdeviceptr reserved = 0;
    return driver.cuMemAddressReserve(&reserved, span.second - span.first, 0, span.first, 0) ==
               CUDA_SUCCESS &&
           reserved == span.first;
  });
}

void Addresses::map(const Driver& driver, int device) const {
  const CUmemLocation location{CU_MEM_LOCATION_TYPE_DEVICE, device};
  const CUmemAllocationProp properties{.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = location};
  const CUmemAccessDesc access{location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  const char* action = "allocating the capture's memory";
  std::size_t granule = 0;
  driver.check(driver.cuMemGetAllocationGranularity(&granule, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM),
               action);
  for (const auto& [begin, end] : covering(granule)) {
    CUmemGenericAllocationHandle memory = 0;
    driver.check(driver.cuMemCreate(&memory, end - begin, &properties, 0), action);
    driver.check(driver.cuMemMap(begin, end - begin, 0, memory, 0), action);
    driver.check(driver.cuMemSetAccess(begin, end - begin, &access, 1), action);
  }
}

}  // namespace kprof::capture
