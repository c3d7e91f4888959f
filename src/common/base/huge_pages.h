#pragma once

#include <cstddef>

namespace kprof {

// Asks the kernel to back a large block with huge pages, where it has them. Call it before the first write.
// Filling hundreds of megabytes otherwise spends much of its time in page faults.
void prefer_huge_pages(void* data, std::size_t bytes);

// As reserve(), for a vector or string that may be large.
template <class Sequence>
void reserve_huge(Sequence& sequence, std::size_t count) {
  sequence.reserve(count);
  prefer_huge_pages(sequence.data(), count * sizeof(typename Sequence::value_type));
}

}  // namespace kprof
