// Stream capture, and the life of executable graphs.

#include "agent/intercept/submission.h"
#include "agent/program/graph_work.h"
#include "common/base/mapped.h"
#include "common/base/thread_id.h"

namespace kprof::agent {
namespace {

std::pair<CUstream, pid_t> capture_key(const Call& call, CUstream stream) {
  stream = call.explicit_stream(stream);
  return {stream, stream == CU_STREAM_PER_THREAD ? this_thread_id() : 0};
}

// What the parameters of every call that begins or ends a capture start with.
struct OnStream {
  CUstream hStream;  // NOLINT(readability-identifier-naming): CUPTI's name
};

// Waiting for the GPU or freeing memory would end a capture, so neither may be needed during one.
After begin_capture(const Call& call, const OnStream& params) {
  Session& session = call.session;
  session.withdraw_range({wire::SkipReason::capture_in_progress});
  session.close_windows();
  session.make_room(Session::kAllOfIt);
  const auto [capture, is_new] = session.program.capturing_streams.insert(capture_key(call, params.hStream));
  return [&session, key = *capture, is_new](CUresult result) {
    if (result != CUDA_SUCCESS && is_new) session.program.capturing_streams.erase(key);
  };
}

After end_capture(const Call& call, const OnStream& params) {
  return [&session = call.session, key = capture_key(call, params.hStream)](CUresult /*result*/) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    session.driver.cuStreamIsCapturing(key.first, &status);
    if (status == CU_STREAM_CAPTURE_STATUS_NONE) session.program.capturing_streams.erase(key);
  };
}

After destroy_stream(const Call& call, const cuStreamDestroy_v2_params& params) {
  call.session.lose_track_of_streams();  // its handle may name another next
  return on_success([&session = call.session, key = capture_key(call, params.hStream)] {
    session.program.capturing_streams.erase(key);
  });
}

bool is_measured_whole(const wire::Settings& settings, const Context& context, const GraphCopy& graph) {
  if (!context.device.strategy->needs().counters) return false;
  if (settings.unit != wire::Unit::graph && graph.obstacle().empty()) return false;
  if (graph.kernels().empty() || graph.context() != context.handle || graph.has_other_contexts())
    return false;
  return settings.unit == wire::Unit::graph || settings.application_replay ||
         graph.obstacle_as_whole().empty();
}

class Graphs {
 public:
  After instantiate(const Call& call, const CUgraphExec* executable, CUgraph graph,
                    unsigned long long flags) {
    const Context* context = call.current_context();
    if (context == nullptr) return {};
    return on_success([this, &session = call.session, owner = context->owner(), executable, graph, flags] {
      GraphCopy copy(session.driver, session.functions, bodies_, owner, graph);
      if ((flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) != 0)
        copy.lose_track("launches from the device");
      graphs_.insert_or_assign(*executable, std::move(copy));
      names_[*executable] = "graph_" + std::to_string(++made_);
    });
  }

  After add_node(const CUgraphNode* node, const CUgraphNodeParams* given) {
    if (given == nullptr || given->type != CU_GRAPH_NODE_TYPE_CONDITIONAL) return {};
    return on_success([this, node, given] {
      bodies_[*node].assign(given->conditional.phGraph_out,
                            given->conditional.phGraph_out + given->conditional.size);
    });
  }

  template <class Change>
  After change(const Call& call, CUgraphExec executable, Change apply) {
    return on_success([this, &driver = call.session.driver, executable, apply] {
      const auto graph = graphs_.find(executable);
      if (graph == graphs_.end()) return;
      const CurrentContext current(driver,
                                   static_cast<CUcontext>(const_cast<void*>(graph->second.context())));
      apply(graph->second);
    });
  }

  After change_unknown(const Call& call) {
    for (auto& [executable, graph] : graphs_)
      graph.lose_track(std::string("a change by ") + call.data.functionName);
    return close_windows(call);
  }

  After destroy(CUgraphExec executable) {
    graphs_.erase(executable);
    names_.erase(executable);
    return {};
  }

  After launch(const Call& call, const cuGraphLaunch_params& params) {
    Session& session = call.session;
    const std::optional<Target> target = call.target(params.hStream);
    if (!target) return {};
    const auto known = graphs_.find(params.hGraph);
    if (known == graphs_.end()) {
      session.report(
          wire::Notice{wire::NoticeKind::unlisted_launches, "in a graph that kprof did not see being made"});
      return close_windows(call);
    }
    const GraphCopy& graph = known->second;
    if (!graph.allocations().empty())
      session.make_room(total_size(mapped(graph.allocations(), &Region::range)));
    if (!session.settings.enabled) {
      if (graph.may_use_heap()) target->context->gpu.note_heap_use();
      return with_allocations(session, graph, {});
    }
    if (changes_unsaved_state(graph, session.space)) session.close_windows();
    return with_allocations(session, graph, submit(call, *target, params.hGraph));
  }

 private:
  After submit(const Call& call, const Target& target, CUgraphExec executable) {
    Session& session = call.session;
    const GraphCopy& graph = graphs_.at(executable);
    const CurrentContext current(session.driver, target.context->handle);
    Submission submission(call, target, ++launches_);
    if (submission.measures_ranges()) return submission.submit_in_range();
    const auto replay = [&] {
      if (graph.context() != target.context->handle) {
        throw Refusal{wire::SkipReason::graph_not_replayable, "kernels of another context"};
      }
      if (target.green != nullptr) throw Refusal{wire::SkipReason::graph_not_replayable, "a green context"};
      return GraphReplay{session.driver, [context = target.context] { return context->helpers.stream(); },
                         std::chrono::milliseconds(session.settings.wait_limit_ms)};
    };
    if (is_measured_whole(session.settings, *target.context, graph)) {
      const std::optional<wire::LaunchId> id = submission.add_graph(names_.at(executable), graph);
      return submission.submit(
          [&] { return whole_graph_work(graph, executable, id.value(), session.space, replay()); });
    }
    if (graph.has_unlisted_kernels()) {
      session.report(
          wire::Notice{wire::NoticeKind::unlisted_launches, "in a graph with " + graph.obstacle()});
    }
    std::vector<std::optional<wire::LaunchId>> ids;
    for (const GraphNode& node : graph.nodes()) {
      const auto* kernel = node.enabled ? std::get_if<GraphNode::Kernel>(&node.action) : nullptr;
      ids.push_back(kernel != nullptr
                        ? submission.add((*kernel)->function(), (*kernel)->shape(), [&] { return *kernel; })
                        : std::nullopt);
    }
    return submission.submit([&] { return graph_work(graph, ids, session.space, replay()); });
  }

  // Memory that a graph allocates and does not free lives on, for later launches to use.
  static After with_allocations(Session& session, const GraphCopy& graph, After after) {
    if (graph.allocations().empty() && graph.frees().empty()) return after;
    return [&space = session.space, allocations = graph.allocations(), frees = graph.frees(),
            after = std::move(after)](CUresult result) {
      if (after) after(result);
      if (result != CUDA_SUCCESS) return;
      for (const Region& region : allocations) space.add(region);
      for (const Address address : frees) space.remove(Range::at(address, 1));
    };
  }

  std::map<CUgraphExec, GraphCopy> graphs_;
  std::map<CUgraphExec, std::string> names_;
  GraphBodies bodies_;
  std::uint64_t made_ = 0;
  std::uint64_t launches_ = 0;
};

template <class Params>
CUDA_KERNEL_NODE_PARAMS kernel_params(const Params& given) {
  CUDA_KERNEL_NODE_PARAMS params{given.func,         given.gridDimX,  given.gridDimY,  given.gridDimZ,
                                 given.blockDimX,    given.blockDimY, given.blockDimZ, given.sharedMemBytes,
                                 given.kernelParams, given.extra};
  if constexpr (requires { given.kern; }) {
    params.kern = given.kern;
    params.ctx = given.ctx;
  }
  return params;
}

void set_any_node(GraphCopy& graph, const cuGraphExecNodeSetParams_params& params) {
  const CUgraphNodeParams& node = *params.nodeParams;
  if (node.type == CU_GRAPH_NODE_TYPE_KERNEL) {
    graph.set_kernel(params.hNode, kernel_params(node.kernel));
  } else if (node.type == CU_GRAPH_NODE_TYPE_MEMCPY) {
    graph.set_action(params.hNode, node.memcpy.copyParams);
  } else if (node.type == CU_GRAPH_NODE_TYPE_MEMSET) {
    const auto& given = node.memset;
    graph.set_action(params.hNode, Memset{given.dst, given.pitch, given.value, given.elementSize, given.width,
                                          given.height});
  } else if (node.type == CU_GRAPH_NODE_TYPE_GRAPH) {
    graph.set_child(params.hNode, node.graph.graph);
  }
}

}  // namespace

void add_graph_handlers(Handlers& handlers) {
  const auto graphs = std::make_shared<Graphs>();
  const auto instantiate = [graphs](const Call& call, const auto& params) {
    unsigned long long flags = 0;
    if constexpr (requires { params.flags; }) flags = params.flags;
    if constexpr (requires { params.instantiateParams; }) {
      if (params.instantiateParams != nullptr) flags = params.instantiateParams->flags;
    }
    return graphs->instantiate(call, params.phGraphExec, params.hGraph, flags);
  };
  const auto changing = [graphs](auto apply) {
    return [graphs, apply](const Call& call, const auto& params) {
      return graphs->change(call, params.hGraphExec,
                            [apply, params](GraphCopy& graph) { apply(graph, params); });
    };
  };
  const auto update = changing([](GraphCopy& graph, const auto& params) { graph.update(params.hGraph); });
  const auto set_kernel = changing([](GraphCopy& graph, const auto& params) {
    graph.set_kernel(params.hNode, kernel_params(*params.nodeParams));
  });
  const auto change_unknown = [graphs](const Call& call) { return graphs->change_unknown(call); };
  handlers.insert({
      {"cuStreamBeginCapture*", with<OnStream>(begin_capture)},
      {"cuStreamBeginRecapture*", with<OnStream>(begin_capture)},
      {"cuStreamEndCapture*", with<OnStream>(end_capture)},
      {"cuGraphExec*", change_unknown},
      {"cuGraphNodeSetEnabled*", change_unknown},
      KPROF_ON(cuStreamDestroy_v2, destroy_stream),
      KPROF_ON(cuGraphInstantiate, instantiate),
      KPROF_ON(cuGraphInstantiate_v2, instantiate),
      KPROF_ON(cuGraphInstantiateWithFlags, instantiate),
      KPROF_ON(cuGraphInstantiateWithParams, instantiate),
      KPROF_DO(cuGraphAddNode, graphs->add_node(params.phGraphNode, params.nodeParams)),
      KPROF_DO(cuGraphAddNode_v2, graphs->add_node(params.phGraphNode, params.nodeParams)),
      KPROF_DO(cuGraphLaunch, graphs->launch(call, params)),
      KPROF_DO(cuGraphExecDestroy, graphs->destroy(params.hGraphExec)),
      KPROF_ON(cuGraphExecUpdate, update),
      KPROF_ON(cuGraphExecUpdate_v2, update),
      KPROF_ON(cuGraphExecKernelNodeSetParams, set_kernel),
      KPROF_ON(cuGraphExecKernelNodeSetParams_v2, set_kernel),
      KPROF_ON(cuGraphExecNodeSetParams, changing(set_any_node)),
      KPROF_ON(cuGraphExecMemcpyNodeSetParams, changing([](GraphCopy& graph, const auto& params) {
                 graph.set_action(params.hNode, *params.copyParams);
               })),
      KPROF_ON(cuGraphExecMemsetNodeSetParams, changing([](GraphCopy& graph, const auto& params) {
                 graph.set_action(params.hNode, *params.memsetParams);
               })),
      KPROF_ON(cuGraphNodeSetEnabled, changing([](GraphCopy& graph, const auto& params) {
                 graph.set_enabled(params.hNode, params.isEnabled != 0);
               })),
      KPROF_ON(cuGraphExecChildGraphNodeSetParams, changing([](GraphCopy& graph, const auto& params) {
                 graph.set_child(params.hNode, params.childGraph);
               })),
  });
}

}  // namespace kprof::agent
