#pragma once

#include <variant>

#include "standin/driver/code.h"
#include "standin/driver/streams.h"

namespace standin {

struct HostCall {
  CUhostFn function;
  void* data;
};

// Its condition always holds.
struct Conditional {
  CUgraph body;
};

// A graph's memory exists from its capture on, so these two do nothing.
struct Free {
  CUdeviceptr address;
};
using Allocate = CUDA_MEM_ALLOC_NODE_PARAMS;

// What a stream or a graph's node can do.
using Action = std::variant<Launch, CUDA_MEMSET_NODE_PARAMS, CUDA_MEMCPY3D, HostCall, CUgraph, Conditional,
                            Allocate, Free>;

// Adds the action to the stream, or to the graph that it is being captured into.
Marks submit(CUstream stream, Action action, std::uint64_t node = 0);

// Where a stream's next action goes; `graph` is null unless it is being captured.
struct CapturePoint {
  CUgraph graph = nullptr;
  std::vector<CUgraphNode> after;
};
CapturePoint capture_point(CUstream stream);
void join_capture(CUstream stream, const CapturePoint& point);
void require_no_capture();

}  // namespace standin
