#pragma once

#include "agent/counters/in_place.h"
#include "agent/gpu/cuda_gpu.h"
#include "agent/replay/recorder.h"
#include "agent/session/launch_strategy.h"
#include "agent/source/cupti_instruments.h"

namespace kprof::agent {

struct Device {
  void set_plan(const wire::Settings& settings, wire::Plan given) {
    plan = std::move(given);
    strategy = &strategy_for(settings, plan);
    is_planned = false;
  }

  wire::Device description;
  wire::Plan plan;
  const LaunchStrategy* strategy = nullptr;
  bool is_planned = false;  // the plan is kprof's
};

// What all contexts of the process use.
struct Shared {
  const Driver& driver;
  const Cupti& cupti;
  const wire::Settings& settings;
  const Gate& gate;
  AddressSpace& space;
  Progress& progress;
  Phases& phases;
  LoadedCubins& cubins;
  RecordSink report;
  Auditor auditor;
  std::function<Guard()> pause_timing;
  std::function<void()> on_window_closed;
  std::function<Keeping()> keeping;
};

// The agent's state for one CUDA context, which must be current for every call unless said otherwise.
class Context {
 public:
  Context(const Shared& shared, CUcontext cuda_handle, const Device& its_device);

  // Call when the device has a new plan, with no window open.
  void follow_plan(const Shared& shared);

  Owner owner() const { return {handle, device.description.ordinal}; }
  bool has_open_window() const { return recorder->is_open() || in_place.is_open(); }

  // Once the heap holds anything, any kernel may follow a stored pointer into it.
  bool has_hidden_state() const { return gpu.uses_heap() || surfaces.has_hidden_state(); }
  // Adds what any kernel can use without being given a pointer to it.
  void add_implicit_state(Work& work) const;
  void add_texture(CUtexObject texture, Address memory) { textures_[texture] = memory; }
  void remove_texture(CUtexObject texture) { textures_.erase(texture); }

  // Launches it again after all that was repeated before, and on the SMs of its green context, if it has one.
  void repeat(const KernelLaunch& kernel, CUgreenCtx green);
  // Call before it is destroyed.
  void forget_green_context(CUgreenCtx green);

  // Device memory that the agent holds and would give back. Needs no current context.
  std::uint64_t borrowed_bytes() const;
  // Gives memory back if the application could otherwise not allocate `bytes` more. False if the
  // GPU stayed too busy for that.
  bool make_room(std::uint64_t bytes);

  CUcontext handle;
  std::uint32_t id = 0;
  const Device& device;
  Surfaces surfaces;
  HelperKernels helpers;
  CudaGpu gpu;
  CuptiCounters counters;
  CuptiInstruments instruments;
  std::unique_ptr<Recorder> recorder;
  InPlace in_place;

 private:
  const Driver& driver_;
  std::map<CUgreenCtx, CUstream> green_streams_;
  std::map<CUtexObject, Address> textures_;
};

}  // namespace kprof::agent
