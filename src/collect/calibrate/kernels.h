#pragma once

// What the host and the microbenchmark kernels agree on.

namespace kprof::calibrate {

inline constexpr unsigned kBlockThreads = 256;
inline constexpr unsigned kLoadBytes = 16;
inline constexpr unsigned kLinkBytes = 128;  // a chain has one link in each cache line

// What a thread, a warp or four warps do in one step.
inline constexpr unsigned kLoadsPerStep = 4;
inline constexpr unsigned kLinksPerStep = 16;
inline constexpr unsigned kFmasPerStep = 256;
inline constexpr unsigned kProductsPerStep = 16;
inline constexpr unsigned kCyclesPerStep = 1024;

// The one parameter of every kernel.
struct Arguments {
  void* data = nullptr;
  void* result = nullptr;  // eight bytes
  unsigned size = 0;       // a power of two: a block's loads before they repeat, or the links of the chain
  unsigned steps = 0;
};

}  // namespace kprof::calibrate
