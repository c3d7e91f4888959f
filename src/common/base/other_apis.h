#pragma once

// OpenCL and OpenGL, which a trace records beside CUDA. These numbers are in saved files.

#include <array>
#include <cstdint>

namespace kprof {

enum class Api : std::uint32_t { opencl, opengl };

// The last two are times on the host: a debug group from its push to its pop, and one swap to the next.
enum class ApiWorkKind : std::uint32_t { kernel, transfer, draw, dispatch, group, host_group, frame };

inline constexpr std::array kApiNames = {"OpenCL", "OpenGL"};
inline constexpr std::array kApiWorkNames = {"Kernel", "Transfer", "Draw", "Dispatch",
                                             "Group",  "Group",    "Frame"};

inline const char* name_of(Api api) { return kApiNames.at(static_cast<std::size_t>(api)); }
inline const char* name_of(ApiWorkKind kind) { return kApiWorkNames.at(static_cast<std::size_t>(kind)); }

}  // namespace kprof
