#pragma once

#include "agent/program/kernel_launch.h"
#include "agent/replay/window.h"

namespace kprof::agent {

class Context;
class Session;

// What to do once the application's call has returned. May be empty.
using After = std::function<void(CUresult)>;

// Where a call's work goes.
struct Target {
  Context* context = nullptr;
  CUstream stream = nullptr;   // never the ambiguous null stream
  CUgreenCtx green = nullptr;  // the part of the context's SMs that the stream has, if not all
};

// The selected kernels of one call: a launch, or a graph launch. A larger unit is one launch, of all its
// kernels if it is a graph.
struct SelectedKernels {
  Target target;
  std::vector<wire::LaunchId> launches;
  std::vector<std::shared_ptr<const KernelLaunch>> kernels;
  wire::Launch latest;
  std::function<Work()> describe;  // the whole call, for a replay; throws Refusal
  wire::Unit unit = wire::Unit::kernel;
  std::span<const Region> own_memory;  // which a graph allocates as it runs
};

// One way to treat selected launches. Each device has one for the whole run.
class LaunchStrategy {
 public:
  struct Needs {
    bool progress = false;   // to know how far the GPU has got
    bool durations = false;  // launches timed in the application's own run
    bool snapshots = false;  // all memory that a launch may write
    bool counters = false;   // which alone can measure a unit larger than a kernel
  };

  virtual ~LaunchStrategy() = default;
  virtual Needs needs() const = 0;
  // Call before the application's call, with the target's context current. Throws Refusal.
  virtual After submit(Session& session, const SelectedKernels& selected) const = 0;
};

const LaunchStrategy& strategy_for(const wire::Settings& settings, const wire::Plan& plan);

// Sends kprof a launch that is about to run, with its code and the memory that it can reach, and that memory
// again once it has run. The target's context must be current. Throws Refusal.
After capture_launch(Session& session, const Target& target, const KernelLaunch& kernel, wire::Launch record);

}  // namespace kprof::agent
