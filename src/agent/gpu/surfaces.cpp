#include "agent/gpu/surfaces.h"

#include "common/base/mapped.h"

namespace kprof::agent {
namespace {

// 0 for the packed and compressed formats.
std::size_t channel_bytes(CUarray_format format) {
  switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
      return 1;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
      return 2;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
      return 4;
    default:
      return 0;
  }
}

}  // namespace

Surfaces::Surfaces(const Driver& driver, AddressSpace& space, Owner context)
    : driver_(driver), space_(space), context_(context) {}

void Surfaces::add(CUarray array, CUmipmappedArray parent) {
  const auto [entry, is_new] = mirrors_.try_emplace(array, Mirror{.parent = parent});
  CUDA_ARRAY3D_DESCRIPTOR shape{};
  if (!is_new || driver_.cuArray3DGetDescriptor(&shape, array) != CUDA_SUCCESS) return;
  if ((shape.Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)) != 0) return;
  Mirror& mirror = entry->second;
  mirror.row_bytes = shape.Width * shape.NumChannels * channel_bytes(shape.Format);
  mirror.rows = std::max<std::size_t>(shape.Height, 1);
  mirror.slices = std::max<std::size_t>(shape.Depth, 1);
  const std::size_t size = mirror.row_bytes * mirror.rows * mirror.slices;
  if (CUdeviceptr address = 0; size > 0 && driver_.cuMemAlloc(&address, size) == CUDA_SUCCESS) {
    mirror.address = address;
    space_.add({.range = Range::at(address, size), .owner = context_});
  }
}

void Surfaces::remove(const void* array) {
  std::erase_if(mirrors_, [&](const auto& entry) {
    const auto& [own, mirror] = entry;
    if (array == nullptr || (own != array && mirror.parent != array)) return false;
    if (mirror.address != 0) {
      space_.remove(Range::at(mirror.address, 1));
      driver_.cuMemFree(mirror.address);
    }
    return true;
  });
}

bool Surfaces::has_hidden_state() const {
  return std::ranges::any_of(mirrors_, [](const auto& entry) { return entry.second.address == 0; });
}

std::vector<Address> Surfaces::mirrors() const {
  return mapped(mirrors_, [](const auto& entry) -> Address { return entry.second.address; });
}

void Surfaces::read_into_mirrors(CUstream stream) const {
  for (const auto& [array, mirror] : mirrors_) {
    if (mirror.address == 0) continue;
    const CUDA_MEMCPY3D copy{.srcMemoryType = CU_MEMORYTYPE_ARRAY,
                             .srcArray = array,
                             .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                             .dstDevice = mirror.address,
                             .dstPitch = mirror.row_bytes,
                             .dstHeight = mirror.rows,
                             .WidthInBytes = mirror.row_bytes,
                             .Height = mirror.rows,
                             .Depth = mirror.slices};
    driver_.check(driver_.cuMemcpy3DAsync(&copy, stream), "saving a surface");
  }
}

void Surfaces::write_from_mirrors(CUstream stream) const {
  for (const auto& [array, mirror] : mirrors_) {
    if (mirror.address == 0) continue;
    const CUDA_MEMCPY3D copy{.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                             .srcDevice = mirror.address,
                             .srcPitch = mirror.row_bytes,
                             .srcHeight = mirror.rows,
                             .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                             .dstArray = array,
                             .WidthInBytes = mirror.row_bytes,
                             .Height = mirror.rows,
                             .Depth = mirror.slices};
    driver_.check(driver_.cuMemcpy3DAsync(&copy, stream), "restoring a surface");
  }
  if (!mirrors_.empty()) driver_.check(driver_.cuStreamSynchronize(stream), "restoring a surface");
}

}  // namespace kprof::agent
