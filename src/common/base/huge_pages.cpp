#include "common/base/huge_pages.h"

#include <sys/mman.h>

#include <memory>

namespace kprof {
namespace {

constexpr std::size_t kHugePageBytes = std::size_t{2} << 20;
// From this size on, glibc prefers to give a block a mapping of its own, so the advice ends with the block.
constexpr std::size_t kOwnMappingBytes = std::size_t{32} << 20;

}  // namespace

void prefer_huge_pages(void* data, std::size_t bytes) {
  if (bytes < kOwnMappingBytes || std::align(kHugePageBytes, kHugePageBytes, data, bytes) == nullptr) return;
  madvise(data, bytes - (bytes % kHugePageBytes), MADV_HUGEPAGE);
}

}  // namespace kprof
