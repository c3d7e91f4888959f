// Graphs, which come from stream capture. Their nodes run in the order in which they were captured.

#include "standin/driver/graphs.h"

#include <algorithm>
#include <map>

#include "standin/driver/memory.h"

struct CUgraphNode_st {
  standin::Action action;
  std::vector<CUgraphNode> after;
  std::size_t position = 0;
  bool enabled = true;
  std::vector<void*> parameters;  // as the application is shown them
  std::uint64_t number = 0;
};

struct CUgraph_st {
  std::vector<CUgraphNode> nodes;
};

struct CUgraphExec_st {
  std::vector<CUgraphNode_st> nodes;
};

namespace standin {
namespace {

struct Captures {
  std::mutex mutex;
  std::map<CUstream, CapturePoint> streams;
};
Captures& captures = *new Captures;

void perform(const Launch& launch, Finished& done) { launch.run(done); }
void perform(const CUDA_MEMSET_NODE_PARAMS& memset, Finished& done) { fill(memset, done); }
void perform(const CUDA_MEMCPY3D& params, Finished& done) { copy(params, done); }
void perform(const HostCall& call, Finished& /*done*/) { call.function(call.data); }
template <class Other>
void perform(const Other& /*nothing*/, Finished& /*done*/) {}

template <class Params>
void get_params(CUgraphNode node, Params* params) {
  require(std::holds_alternative<Params>(node->action));
  *params = std::get<Params>(node->action);
}

CUgraphNodeType type_of(CUgraphNode node) {
  return std::array{CU_GRAPH_NODE_TYPE_KERNEL,    CU_GRAPH_NODE_TYPE_MEMSET,  CU_GRAPH_NODE_TYPE_MEMCPY,
                    CU_GRAPH_NODE_TYPE_HOST,      CU_GRAPH_NODE_TYPE_GRAPH,   CU_GRAPH_NODE_TYPE_CONDITIONAL,
                    CU_GRAPH_NODE_TYPE_MEM_ALLOC, CU_GRAPH_NODE_TYPE_MEM_FREE}[node->action.index()];
}

void announce_new(CUgraphNode node, CUgraphNode original = nullptr) {
  static std::atomic<std::uint64_t> nodes = 0;
  node->number = ++nodes;
  CUpti_GraphData data{.node = node, .originalNode = original, .nodeType = type_of(node)};
  announce(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, current_context(), &data);
  if (original != nullptr) announce(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, current_context(), &data);
}

}  // namespace

std::uint64_t number_of_node(CUgraphNode node) { return node->number; }

Marks submit(CUstream stream, Action action, std::uint64_t node) {
  {
    const std::lock_guard lock(captures.mutex);
    if (const auto capture = captures.streams.find(stream); capture != captures.streams.end()) {
      auto& [graph, after] = capture->second;
      graph->nodes.push_back(new CUgraphNode_st{std::move(action), after, graph->nodes.size()});
      after = {graph->nodes.back()};
      announce_new(graph->nodes.back());
      return {};
    }
  }
  if (const auto* child = std::get_if<CUgraph>(&action)) {
    for (CUgraphNode inner : (*child)->nodes) submit(stream, inner->action, inner->number);
  }
  if (const auto* conditional = std::get_if<Conditional>(&action)) submit(stream, conditional->body);
  const bool is_kernel = std::holds_alternative<Launch>(action);
  Marks marks = enqueue(stream, [node, action = std::move(action),
                                 on_gpu = is_kernel ? take_managed_memory() : nullptr](Finished& done) {
    done.node = node;
    std::visit([&](const auto& one) { perform(one, done); }, action);
  });
  if (is_kernel && tap().serialize) wait_for(marks);
  return marks;
}

CapturePoint capture_point(CUstream stream) {
  const std::lock_guard lock(captures.mutex);
  return captures.streams.contains(stream) ? captures.streams[stream] : CapturePoint{};
}

void join_capture(CUstream stream, const CapturePoint& point) {
  const std::lock_guard lock(captures.mutex);
  CapturePoint& own = captures.streams[stream];
  own.graph = point.graph;
  own.after.insert(own.after.end(), point.after.begin(), point.after.end());
}

void require_no_capture() {
  const std::lock_guard lock(captures.mutex);
  require(captures.streams.empty(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

}  // namespace standin

using namespace standin;

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  return TRACED(cuStreamBeginCapture_v2, stream, mode) { join_capture(stream, {new CUgraph_st}); };
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return TRACED(cuStreamEndCapture, stream, graph) {
    *graph = capture_point(stream).graph;
    const std::lock_guard lock(captures.mutex);
    std::erase_if(captures.streams, [&](const auto& entry) { return entry.second.graph == *graph; });
  };
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return QUIET {
    *status = capture_point(stream).graph != nullptr ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                                     : CU_STREAM_CAPTURE_STATUS_NONE;
  };
}

CUresult cuGraphCreate(CUgraph* graph, unsigned /*flags*/) {
  return QUIET { *graph = new CUgraph_st; };
}

// It keeps the child itself, where the real driver keeps a copy.
CUresult cuGraphAddChildGraphNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                  CUgraph child) {
  return QUIET {
    *node = graph->nodes.emplace_back(new CUgraphNode_st{child, {after, after + count}, graph->nodes.size()});
  };
}

CUresult cuGraphConditionalHandleCreate(CUgraphConditionalHandle* handle, CUgraph /*graph*/,
                                        CUcontext /*context*/, unsigned /*value*/, unsigned /*flags*/) {
  return QUIET { *handle = 1; };
}

CUresult cuGraphAddNode_v2(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                           const CUgraphEdgeData* kinds, size_t count, CUgraphNodeParams* params) {
  return TRACED(cuGraphAddNode_v2, node, graph, after, kinds, count, params) {
    require(params->type == CU_GRAPH_NODE_TYPE_CONDITIONAL && params->conditional.size == 1);
    *node = graph->nodes.emplace_back(
        new CUgraphNode_st{Conditional{new CUgraph_st}, {after, after + count}, graph->nodes.size()});
    params->conditional.phGraph_out = &std::get<Conditional>((*node)->action).body;
  };
}

CUresult cuGraphMemAllocNodeGetParams(CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS* params) {
  return QUIET { get_params(node, params); };
}

CUresult cuGraphMemFreeNodeGetParams(CUgraphNode node, CUdeviceptr* address) {
  return QUIET { *address = std::get<Free>(node->action).address; };
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph* child) {
  return QUIET { get_params(node, child); };
}

CUresult cuGraphExecChildGraphNodeSetParams(CUgraphExec executable, CUgraphNode node, CUgraph child) {
  return TRACED(cuGraphExecChildGraphNodeSetParams, executable, node, child) {
    executable->nodes.at(node->position).action = child;
  };
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  return QUIET {
    if (nodes != nullptr) std::copy_n(graph->nodes.begin(), std::min(*count, graph->nodes.size()), nodes);
    *count = graph->nodes.size();
  };
}

CUresult cuGraphGetEdges_v2(CUgraph graph, CUgraphNode* from, CUgraphNode* to, CUgraphEdgeData* /*kinds*/,
                            size_t* count) {
  return QUIET {
    *count = 0;
    for (CUgraphNode node : graph->nodes) {
      for (CUgraphNode earlier : node->after) {
        if (from != nullptr) std::tie(from[*count], to[*count]) = std::pair(earlier, node);
        ++*count;
      }
    }
  };
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  return QUIET { *type = type_of(node); };
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* params) {
  return QUIET {
    auto& launch = std::get<Launch>(node->action);
    node->parameters = launch.parameters();
    *params = {launch.function, launch.blocks, 1, 1, launch.threads, 1, 1, 0, node->parameters.data()};
  };
}

CUresult cuGraphMemsetNodeGetParams(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS* params) {
  return QUIET { get_params(node, params); };
}

CUresult cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D* params) {
  return QUIET { get_params(node, params); };
}

CUresult cuGraphInstantiate(CUgraphExec* executable, CUgraph graph, unsigned long long flags) {
  return TRACED(cuGraphInstantiateWithFlags, executable, graph, flags) {
    *executable = new CUgraphExec_st;
    for (CUgraphNode node : graph->nodes) announce_new(&(*executable)->nodes.emplace_back(*node), node);
  };
}

CUresult cuGraphExecUpdate(CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo* info) {
  return TRACED(cuGraphExecUpdate_v2, executable, graph, info) {
    for (CUgraphNode node : graph->nodes) executable->nodes.at(node->position).action = node->action;
  };
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* params) {
  return TRACED(cuGraphExecKernelNodeSetParams_v2, executable, node, params) {
    executable->nodes.at(node->position).action =
        Launch(params->func, params->gridDimX, params->blockDimX, params->kernelParams, params->extra);
  };
}

CUresult cuGraphNodeSetEnabled(CUgraphExec executable, CUgraphNode node, unsigned enabled) {
  return TRACED(cuGraphNodeSetEnabled, executable, node, enabled) {
    executable->nodes.at(node->position).enabled = enabled != 0;
  };
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  return TRACED(cuGraphLaunch, executable, stream) {
    for (const CUgraphNode_st& node : executable->nodes) {
      if (node.enabled) submit(stream, node.action, node.number);
    }
  };
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return TRACED(cuGraphExecDestroy, executable) { delete executable; };
}
