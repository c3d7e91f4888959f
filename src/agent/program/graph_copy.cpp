#include "agent/program/graph_copy.h"

#include <set>
#include <utility>

#include "agent/program/launch_attributes.h"
#include "common/base/mapped.h"

namespace kprof::agent {
namespace {

constexpr const char* kReading = "reading a graph";
constexpr const char* kUnfollowed = "an update that kprof cannot follow";

}  // namespace

GraphCopy::GraphCopy(const Driver& driver, Functions& functions, const GraphBodies& bodies, Owner context,
                     CUgraph graph)
    : driver_(&driver), functions_(&functions), bodies_(&bodies), context_(context) {
  try {
    append(graph, {});
  } catch (const DriverError& error) {
    obstacle_ = std::string("a node that kprof cannot read (") + error.what() + ")";
    has_unlisted_kernels_ = true;
  }
}

// Returns the nodes that whatever follows the graph must wait for.
std::vector<std::size_t> GraphCopy::append(CUgraph graph, const std::vector<std::size_t>& after) {
  std::size_t count = 0;
  driver_->check(driver_->cuGraphGetNodes(graph, nullptr, &count), kReading);
  std::vector<CUgraphNode> handles(count);
  if (count == 0) return after;
  driver_->check(driver_->cuGraphGetNodes(graph, handles.data(), &count), kReading);
  driver_->check(driver_->cuGraphGetEdges_v2(graph, nullptr, nullptr, nullptr, &count), kReading);
  std::vector<CUgraphNode> from(count);
  std::vector<CUgraphNode> to(count);
  std::vector<CUgraphEdgeData> kinds(count);
  if (count > 0)
    driver_->check(driver_->cuGraphGetEdges_v2(graph, from.data(), to.data(), kinds.data(), &count),
                   kReading);

  struct Waiting {
    std::size_t position = 0;
    std::size_t unplaced = 0;
    std::vector<std::size_t> after;
    std::vector<CUgraphNode> followers;
  };
  std::map<CUgraphNode, Waiting> waiting;
  for (std::size_t position = 0; position < handles.size(); ++position)
    waiting[handles[position]].position = position;
  for (std::size_t edge = 0; edge < count; ++edge) {
    ++waiting[to[edge]].unplaced;
    waiting[from[edge]].followers.push_back(to[edge]);
  }
  // Of the nodes that are ready, the one created first goes first: the order of the captured calls.
  std::set<std::size_t> ready;
  for (auto& [handle, node] : waiting) {
    if (node.unplaced > 0) continue;
    node.after = after;
    ready.insert(node.position);
  }
  std::vector<std::size_t> last;
  while (!ready.empty()) {
    CUgraphNode handle = handles[ready.extract(ready.begin()).value()];
    append_node(handle, waiting[handle].after);
    if (waiting[handle].followers.empty()) last.push_back(nodes_.size() - 1);
    for (CUgraphNode follower : waiting[handle].followers) {
      waiting[follower].after.push_back(nodes_.size() - 1);
      if (--waiting[follower].unplaced == 0) ready.insert(waiting[follower].position);
    }
  }
  return last;
}

void GraphCopy::append_node(CUgraphNode node, std::vector<std::size_t> after) {
  GraphNode copy{.handle = node, .after = std::move(after)};
  CUgraphNodeType type{};
  driver_->check(driver_->cuGraphNodeGetType(node, &type), kReading);
  if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
    CUDA_KERNEL_NODE_PARAMS params{};
    driver_->check(driver_->cuGraphKernelNodeGetParams(node, &params), kReading);
    attributes_[node] = attributes_of(node);
    if (auto kernel = kernel_from(node, params)) copy.action = std::move(kernel);
  } else if (type == CU_GRAPH_NODE_TYPE_MEMSET) {
    driver_->check(driver_->cuGraphMemsetNodeGetParams(node, &copy.action.emplace<Memset>()), kReading);
  } else if (type == CU_GRAPH_NODE_TYPE_MEMCPY) {
    driver_->check(driver_->cuGraphMemcpyNodeGetParams(node, &copy.action.emplace<CUDA_MEMCPY3D>()),
                   kReading);
  } else if (type == CU_GRAPH_NODE_TYPE_GRAPH) {
    CUgraph child = nullptr;
    driver_->check(driver_->cuGraphChildGraphNodeGetGraph(node, &child), kReading);
    const std::size_t first = nodes_.size();
    copy.after = append(child, copy.after);
    copy.contained = nodes_.size() - first;
  } else if (type == CU_GRAPH_NODE_TYPE_HOST) {
    copy.action = GraphNode::HostCall{};
  } else if (type == CU_GRAPH_NODE_TYPE_CONDITIONAL) {
    append_bodies(node);
  } else {
    note_obstacle(node, type);
  }
  index_[node] = nodes_.size();
  nodes_.push_back(std::move(copy));
}

void GraphCopy::append_bodies(CUgraphNode node) {
  has_conditions_ = has_unlisted_kernels_ = true;
  const auto known = bodies_->find(node);
  if (known == bodies_->end()) {
    obstacle_ = "a conditional node that kprof did not see being made";
    return;
  }
  for (CUgraph graph : known->second) {
    const GraphCopy body(*driver_, *functions_, *bodies_, context_, graph);
    take_findings(body);
    conditional_nodes_.insert(conditional_nodes_.end(), body.nodes_.begin(), body.nodes_.end());
  }
}

void GraphCopy::take_findings(const GraphCopy& part) {
  has_unlisted_kernels_ = has_unlisted_kernels_ || part.has_unlisted_kernels_;
  has_other_contexts_ = has_other_contexts_ || part.has_other_contexts_;
  may_use_heap_ = may_use_heap_ || part.may_use_heap_;
  if (!part.obstacle_.empty()) obstacle_ = part.obstacle_;
  conditional_nodes_.insert(conditional_nodes_.end(), part.conditional_nodes_.begin(),
                            part.conditional_nodes_.end());
}

std::vector<const GraphNode*> GraphCopy::nodes_that_may_run() const {
  std::vector<const GraphNode*> found;
  for (const std::vector<GraphNode>* list : {&nodes_, &conditional_nodes_}) {
    for (const GraphNode& node : *list) {
      if (node.enabled) found.push_back(&node);
    }
  }
  return found;
}

std::vector<GraphNode::Kernel> GraphCopy::kernels() const {
  std::vector<GraphNode::Kernel> found;
  for (const GraphNode* node : nodes_that_may_run()) {
    if (const auto* kernel = std::get_if<GraphNode::Kernel>(&node->action)) found.push_back(*kernel);
  }
  return found;
}

std::string GraphCopy::obstacle() const {
  if (!lost_track_.empty()) return lost_track_;
  if (!obstacle_.empty()) return obstacle_;
  if (has_conditions_) return "a conditional node";
  return allocations_.empty() && frees_.empty() ? "" : "an allocation node";
}

std::string GraphCopy::obstacle_as_whole() const {
  if (!lost_track_.empty() || !obstacle_.empty()) return obstacle();
  const auto calls_host = [](const GraphNode* node) {
    return std::holds_alternative<GraphNode::HostCall>(node->action);
  };
  if (std::ranges::any_of(nodes_that_may_run(), calls_host)) return "a host node";
  const auto starts = mapped(allocations_, [](const Region& region) { return region.range.begin; });
  return std::ranges::is_permutation(starts, frees_) ? "" : "an allocation that begins or ends outside it";
}

void GraphCopy::note_obstacle(CUgraphNode node, CUgraphNodeType type) {
  switch (type) {
    case CU_GRAPH_NODE_TYPE_EMPTY:
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
      return;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC: {
      CUDA_MEM_ALLOC_NODE_PARAMS params{};
      driver_->check(driver_->cuGraphMemAllocNodeGetParams(node, &params), kReading);
      allocations_.push_back({.range = Range::at(params.dptr, params.bytesize),
                              .owner = {.device = params.poolProps.location.id}});
      return;
    }
    case CU_GRAPH_NODE_TYPE_MEM_FREE: {
      CUdeviceptr address = 0;
      driver_->check(driver_->cuGraphMemFreeNodeGetParams(node, &address), kReading);
      frees_.push_back(address);
      return;
    }
    default:
      obstacle_ = "a node that waits for or signals something outside it";
  }
}

std::vector<CUlaunchAttribute> GraphCopy::attributes_of(CUgraphNode node) {
  std::vector<CUlaunchAttribute> attributes =
      node_attributes([&](CUlaunchAttributeID id, CUlaunchAttributeValue& value) {
        return driver_->cuGraphKernelNodeGetAttribute(node, id, &value) == CUDA_SUCCESS;
      });
  if (std::ranges::count(attributes, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE,
                         &CUlaunchAttribute::id) > 0) {
    obstacle_ = "a node that the GPU can update";
  }
  return attributes;
}

GraphNode::Kernel GraphCopy::kernel_from(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& params) {
  void* handle = params.func != nullptr ? static_cast<void*>(params.func) : params.kern;
  auto function = functions_->resolve(context_, handle);
  if (function == nullptr) {
    obstacle_ = "a kernel that kprof cannot identify";
    has_unlisted_kernels_ = true;
    return nullptr;
  }
  if (params.ctx != nullptr && params.ctx != context_.context) {
    obstacle_ = "kernels of several contexts";
    has_other_contexts_ = true;
  }
  may_use_heap_ = may_use_heap_ || function->traits.uses_heap;
  std::vector<CUlaunchAttribute>& attributes = attributes_[node];
  const CUlaunchConfig config{params.gridDimX,       params.gridDimY,
                              params.gridDimZ,       params.blockDimX,
                              params.blockDimY,      params.blockDimZ,
                              params.sharedMemBytes, nullptr,
                              attributes.data(),     static_cast<unsigned>(attributes.size())};
  return std::make_shared<const KernelLaunch>(std::move(function), config, params.kernelParams, params.extra);
}

bool GraphCopy::is_chain() const {
  for (std::size_t index = 1; index < nodes_.size(); ++index) {
    const std::vector<std::size_t>& after = nodes_[index].after;
    if (std::ranges::find(after, index - 1) == after.end()) return false;
  }
  return true;
}

// Later calls still name the nodes of the graph that was instantiated, and disabled nodes stay disabled.
void GraphCopy::update(CUgraph graph) {
  GraphCopy updated(*driver_, *functions_, *bodies_, context_, graph);
  updated.lost_track_ = lost_track_;
  const bool same_shape = updated.nodes_.size() == nodes_.size();
  const bool paired = same_shape && (updated.index_ == index_ || (is_chain() && updated.is_chain()));
  if (paired) {
    auto attributes = std::exchange(updated.attributes_, {});
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
      GraphNode& node = updated.nodes_[index];
      updated.attributes_[nodes_[index].handle] = std::move(attributes[node.handle]);
      node.handle = nodes_[index].handle;
      node.enabled = nodes_[index].enabled;
    }
    updated.index_ = index_;
  } else {
    updated.index_.clear();
    if (std::ranges::any_of(nodes_, [](const GraphNode& node) { return !node.enabled; })) {
      updated.lose_track(kUnfollowed);
    }
  }
  *this = std::move(updated);
}

GraphNode* GraphCopy::find(CUgraphNode node) {
  const auto entry = index_.find(node);
  if (entry != index_.end()) return &nodes_[entry->second];
  lose_track(kUnfollowed);
  return nullptr;
}

void GraphCopy::set_kernel(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& params) {
  if (auto kernel = kernel_from(node, params)) set_action(node, std::move(kernel));
}

void GraphCopy::set_action(CUgraphNode node, decltype(GraphNode::action) action) {
  if (GraphNode* copy = find(node)) copy->action = std::move(action);
}

// The driver requires the same topology and order of insertion, so the nodes pair off by position.
void GraphCopy::set_child(CUgraphNode node, CUgraph graph) {
  const GraphNode* parent = find(node);
  if (parent == nullptr) return;
  GraphCopy child(*driver_, *functions_, *bodies_, context_, graph);
  take_findings(child);
  if (child.nodes_.size() != parent->contained) return lose_track(kUnfollowed);
  const std::size_t first = index_.at(node) - parent->contained;
  const auto in_parent = [first](std::size_t index) { return first + index; };
  for (std::size_t index = 0; index < child.nodes_.size(); ++index) {
    GraphNode& own = nodes_[in_parent(index)];
    GraphNode& given = child.nodes_[index];
    // A root of the child follows what the child does.
    const bool same_edges =
        given.after.empty() || std::ranges::is_permutation(mapped(given.after, in_parent), own.after);
    if (!same_edges || own.action.index() != given.action.index()) lose_track(kUnfollowed);
    own.action = std::move(given.action);
    attributes_[own.handle] = std::move(child.attributes_[given.handle]);
  }
}

void GraphCopy::set_enabled(CUgraphNode node, bool enabled) {
  if (GraphNode* copy = find(node)) copy->enabled = enabled;
}

}  // namespace kprof::agent
