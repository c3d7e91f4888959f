#pragma once

#include <variant>

#include "agent/program/kernel_launch.h"
#include "agent/program/memset.h"

namespace kprof::agent {

struct GraphNode {
  using Kernel = std::shared_ptr<const KernelLaunch>;

  struct HostCall {};

  CUgraphNode handle = nullptr;
  std::variant<std::monostate, Kernel, Memset, CUDA_MEMCPY3D, HostCall> action;
  std::vector<std::size_t> after;  // the earlier nodes it depends on
  bool enabled = true;
  std::size_t contained = 0;  // for a child graph, how many of the nodes just before this one are its own
};

// The bodies of conditional nodes, which the driver names only as such a node is made.
using GraphBodies = std::map<CUgraphNode, std::vector<CUgraph>>;

// What an executable graph does. The driver cannot be asked, so the nodes are copied at instantiation and
// every update is followed. The context must be current for each call.
class GraphCopy {
 public:
  GraphCopy(const Driver& driver, Functions& functions, const GraphBodies& bodies, Owner context,
            CUgraph graph);

  // In an order that respects their dependencies, with child graphs flattened.
  const std::vector<GraphNode>& nodes() const { return nodes_; }
  // The enabled ones of those, and whatever their conditional nodes may run.
  std::vector<const GraphNode*> nodes_that_may_run() const;
  std::vector<GraphNode::Kernel> kernels() const;  // of those
  // Whether the order of nodes() is the only one.
  bool is_chain() const;
  const void* context() const { return context_.context; }

  // Why its nodes cannot be replayed one by one; empty if they can.
  std::string obstacle() const;
  // Why it cannot be launched again without the program noticing; empty if it can.
  std::string obstacle_as_whole() const;
  // Marks it unreplayable whatever updates follow.
  void lose_track(std::string why) { lost_track_ = std::move(why); }
  bool has_other_contexts() const { return has_other_contexts_; }
  bool has_unlisted_kernels() const { return has_unlisted_kernels_; }
  // Whether a kernel that it has ever had does.
  bool may_use_heap() const { return may_use_heap_; }
  const std::vector<Region>& allocations() const { return allocations_; }
  const std::vector<Address>& frees() const { return frees_; }

  void update(CUgraph graph);
  void set_kernel(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& params);
  void set_action(CUgraphNode node, decltype(GraphNode::action) action);
  void set_child(CUgraphNode node, CUgraph graph);
  void set_enabled(CUgraphNode node, bool enabled);

 private:
  std::vector<std::size_t> append(CUgraph graph, const std::vector<std::size_t>& after);
  void append_node(CUgraphNode node, std::vector<std::size_t> after);
  void append_bodies(CUgraphNode node);
  void take_findings(const GraphCopy& part);
  void note_obstacle(CUgraphNode node, CUgraphNodeType type);
  std::vector<CUlaunchAttribute> attributes_of(CUgraphNode node);
  GraphNode::Kernel kernel_from(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& params);
  GraphNode* find(CUgraphNode node);

  const Driver* driver_;
  Functions* functions_;
  const GraphBodies* bodies_;
  Owner context_;
  std::vector<GraphNode> nodes_;
  std::vector<GraphNode> conditional_nodes_;  // those within bodies
  std::map<CUgraphNode, std::size_t> index_;
  std::map<CUgraphNode, std::vector<CUlaunchAttribute>> attributes_;
  std::string obstacle_;  // to any replay
  bool has_conditions_ = false;
  bool has_other_contexts_ = false;
  std::string lost_track_;
  bool has_unlisted_kernels_ = false;
  bool may_use_heap_ = false;
  std::vector<Region> allocations_;
  std::vector<Address> frees_;
};

}  // namespace kprof::agent
