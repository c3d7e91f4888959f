#pragma once

#include <cstdint>

#include "common/names/kernel_name.h"

namespace kprof::names {

// Who wrote a kernel, going by its name. A library is one of NVIDIA's.
enum class Author : std::uint8_t { user, library, pytorch, inductor, xla };

Author author_of(const KernelName& name);
// Whether its caller cannot edit it.
inline bool is_library_kernel(const KernelName& name) { return author_of(name) != Author::user; }

}  // namespace kprof::names
