#pragma once

// The fixed-size parts of an Events record. They travel as they lie in memory, so none may ever change: to
// say more, add a list to Events. Times are nanoseconds of CLOCK_MONOTONIC.

#include <array>
#include <cstdint>

#include "common/base/other_apis.h"
#include "common/base/sampled.h"

namespace kprof::wire {

// Each counts a process's definitions from 1. 0 stands for none.
using NameId = std::uint32_t;
using ScopeId = std::uint32_t;
using StackId = std::uint32_t;

// The NVTX ranges that are open somewhere: one range, within those of the parent.
struct Scope {
  static constexpr bool kFixedLayout = true;
  ScopeId parent = 0;
  NameId domain = 0;
  NameId name = 0;
  std::uint16_t start_end = 0;       // else push/pop
  std::uint16_t torch_operator = 0;  // opened by PyTorch's emit_nvtx
  auto operator<=>(const Scope&) const = default;
};

// A call to CUDA, another API or the operating system.
struct HostCall {
  static constexpr bool kFixedLayout = true;
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  NameId name = 0;
  std::int32_t thread = 0;
  std::uint32_t correlation = 0;  // shared with the work that it queued
  ScopeId scope = 0;
  StackId stack = 0;
  NameId error = 0;
};

struct RangeEdge {
  static constexpr bool kFixedLayout = true;
  enum Kind : std::uint32_t { push, start, mark, end };
  std::uint64_t time = 0;
  std::uint64_t range = 0;  // pairs an end, which has none of the later fields, with its beginning
  Kind kind = push;
  std::int32_t thread = 0;
  NameId domain = 0;
  NameId name = 0;
  ScopeId scope = 0;  // includes the range itself
  std::uint32_t unused = 0;
};

struct GpuWork {
  static constexpr bool kFixedLayout = true;
  // A migration is unified memory that moves on demand; a prefetch moves because the program asked.
  enum Kind : std::uint32_t { kernel, copy, memset, migration, prefetch, gpu_fault, cpu_fault };
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t amount = 0;  // bytes, or the number of faults
  Kind kind = kernel;
  NameId name = 0;
  std::uint32_t correlation = 0;
  std::uint32_t device = 0;
  std::uint32_t context = 0;
  std::uint32_t stream = 0;
  std::array<std::uint32_t, 3> grid{};
  std::array<std::uint32_t, 3> block{};
  std::uint32_t registers_per_thread = 0;
  std::uint32_t static_shared_bytes = 0;
  std::uint32_t dynamic_shared_bytes = 0;
  std::uint32_t graph = 0;
  NameId source = 0;  // kinds of memory
  NameId destination = 0;
};

// What OpenCL or OpenGL did.
struct ApiWork {
  static constexpr bool kFixedLayout = true;
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t bytes = 0;
  Api api = Api::opencl;
  ApiWorkKind kind = ApiWorkKind::kernel;
  NameId name = 0;
  std::uint32_t correlation = 0;
  NameId device = 0;
  std::int32_t queue = 0;  // counts OpenCL's queues from 1; in OpenGL, the thread
};

struct Origin {
  ScopeId scope = 0;
  StackId stack = 0;
};

// Where a graph's kernel was captured.
struct NodeOrigin {
  static constexpr bool kFixedLayout = true;
  std::uint32_t work = 0;  // its place in the same record
  Origin origin;
};

struct MemoryChange {
  static constexpr bool kFixedLayout = true;
  std::uint64_t time = 0;
  std::uint64_t address = 0;
  std::int64_t bytes = 0;  // negative for a release
  NameId kind = 0;
  std::uint32_t correlation = 0;
  std::uint32_t device = 0;
  std::uint32_t context = 0;
};

// What a whole GPU's counters counted in a few microseconds.
struct Sample {
  static constexpr bool kFixedLayout = true;
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::array<float, 7> counts{};  // by sampled::Counter
  std::uint32_t device = 0;
};

}  // namespace kprof::wire
