#pragma once

#include <chrono>

#include "agent/program/graph_copy.h"
#include "agent/replay/window.h"

namespace kprof::agent {

// Whether a launch of the graph may change state that no snapshot holds: arrays, constants or allocations.
bool changes_unsaved_state(const GraphCopy& graph, const AddressSpace& space);

struct GraphReplay {
  const Driver& driver;
  std::function<CUstream()> stream;  // where operations are repeated
  std::chrono::milliseconds wait_limit;
};

// One launch of the graph as operations that run one after another. `launches` has an entry for each node,
// set for the kernels to measure. Throws Refusal if the graph cannot be replayed.
Work graph_work(const GraphCopy& graph, std::span<const std::optional<wire::LaunchId>> launches,
                const AddressSpace& space, const GraphReplay& replay);

// One launch of the graph as one operation, which launches the application's own. Throws Refusal.
Work whole_graph_work(const GraphCopy& graph, CUgraphExec executable, wire::LaunchId launch,
                      const AddressSpace& space, const GraphReplay& replay);

}  // namespace kprof::agent
