#include "agent/session/launch_strategy.h"

#include "agent/host/process.h"
#include "agent/session/session.h"

namespace kprof::agent {
namespace {

using wire::SkipReason;

// Lower words are far more often numbers than addresses.
constexpr Address kLowestLikelyAddress = Address{1} << 32;

bool is_known_to_cuda(const Driver& driver, Address address) {
  unsigned type = 0;
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  void* value = &type;
  return driver.cuPointerGetAttributes(1, &attribute, &value, address) == CUDA_SUCCESS && type != 0;
}

// A pointer just past an allocation marks the end of a range, and one just before it counts from 1.
bool is_at_known_memory(const Session& session, const SelectedKernels& selected, Address pointer) {
  constexpr Address kLargestElement = 16;
  const Range around{pointer - 1, pointer + kLargestElement + 1};
  const auto touches = [&](const Region& own) { return !own.range.clipped_to(around).empty(); };
  return session.space.find(pointer) != nullptr || !session.space.overlapping(around).empty() ||
         std::ranges::any_of(selected.own_memory, touches);
}

void refuse_during_capture(const Session& session) {
  if (!session.program.capturing_streams.empty()) throw Refusal{SkipReason::capture_in_progress};
}

void refuse_unless_repeatable(const Session& session, const SelectedKernels& selected,
                              const KernelLaunch& kernel) {
  const Target& target = selected.target;
  const std::string& name = kernel.function().name;
  if (name.starts_with("nccl") || name.find("ncclDevKernel") != std::string::npos) {
    throw Refusal{SkipReason::collective};
  }
  if (session.program.has_attached_memory && target.context->gpu.host_access().locks_managed) {
    throw Refusal{
        SkipReason::not_replayable,
        "the program attaches managed memory to a stream or the host, which on this system bars kprof"};
  }
  const bool reaches_pageable =
      target.context->device.description.attributes[CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS] != 0;
  for (const Address pointer : kernel.likely_pointers()) {
    if (pointer < kLowestLikelyAddress || is_at_known_memory(session, selected, pointer)) continue;
    if (is_known_to_cuda(session.driver, pointer)) {
      throw Refusal{SkipReason::not_replayable, "it is passed memory whose allocation kprof did not see"};
    }
    if (reaches_pageable && is_mapped(pointer) && host_mapping_at(pointer).writable) {
      throw Refusal{SkipReason::pageable_memory};
    }
  }
}

// Lets launches run, and replays them later, a window at a time.
class WindowStrategy : public LaunchStrategy {
 public:
  Needs needs() const override { return {.progress = true, .snapshots = true, .counters = true}; }

  After submit(Session& session, const SelectedKernels& selected) const override {
    refuse_during_capture(session);
    session.functions.drop_stale_variables();
    Work work = selected.describe();
    work.kernel = session.number_of(selected.kernels.front()->function().name);
    for (const auto& kernel : selected.kernels) refuse_unless_repeatable(session, selected, *kernel);
    selected.target.context->add_implicit_state(work);
    if (!session.has_open_window()) session.recorded.clear();
    if (selected.latest.graph_launch != 0) session.recorded.has_graph = true;
    for (const auto& kernel : selected.kernels)
      session.recorded.by_name[kernel->function().name][kernel->function().handle] =
          kernel->function().module;
    return session.record(selected.target, std::move(work));
  }
};

// For application replay: measures one pass of each launch as it runs.
class InPlaceStrategy : public LaunchStrategy {
 public:
  Needs needs() const override { return {.progress = true, .counters = true}; }

  After submit(Session& session, const SelectedKernels& selected) const override {
    // A graph's kernels cannot be measured as they run.
    if (selected.latest.graph_launch != 0 && selected.unit == wire::Unit::kernel)
      return WindowStrategy().submit(session, selected);
    const Target& target = selected.target;
    const wire::LaunchId launch = selected.launches.front();
    auto turn = session.ask<wire::Turn>(wire::TurnQuery{launch, session.may_wait(target)});
    if (!turn.measure) return session.pass_unrecorded(target);
    refuse_during_capture(session);
    session.close_windows();
    InPlace& in_place = target.context->in_place;
    if (!in_place.before(launch, selected.unit, session.key_of(target), std::move(turn),
                         [&] { target.context->helpers.synchronize(); }) ||
        in_place.is_in_range()) {
      return session.mark_progress(target);
    }
    return session.follow(
        target, [&in_place] { in_place.after(); },
        [&in_place](const Refusal& why) { in_place.withdraw(why); });
  }
};

// Sends kprof the launch with its code and memory.
class CaptureStrategy : public LaunchStrategy {
 public:
  Needs needs() const override { return {.progress = true, .durations = true}; }

  After submit(Session& session, const SelectedKernels& selected) const override {
    if (selected.latest.graph_launch != 0)
      throw Refusal{SkipReason::not_replayable, "it is a node of a graph"};
    if (selected.target.green != nullptr)
      throw Refusal{SkipReason::not_replayable, "it runs in a green context"};
    refuse_during_capture(session);
    session.functions.drop_stale_variables();
    refuse_unless_repeatable(session, selected, *selected.kernels.front());
    try {
      return capture_launch(session, selected.target, *selected.kernels.front(), selected.latest);
    } catch (const DriverError& error) {
      throw Refusal{SkipReason::not_replayable, error.what()};
    }
  }
};

// With no counter to collect, the application's own run says all.
class TimingStrategy : public LaunchStrategy {
 public:
  Needs needs() const override { return {.durations = true}; }
  After submit(Session&, const SelectedKernels&) const override { return {}; }
};

// Never destroyed: exit handlers still launch kernels.
template <class Strategy>
const LaunchStrategy& the() {
  static const auto* strategy = new Strategy;
  return *strategy;
}

}  // namespace

const LaunchStrategy& strategy_for(const wire::Settings& settings, const wire::Plan& plan) {
  if (settings.capture) return the<CaptureStrategy>();
  if (plan.configs.empty()) return the<TimingStrategy>();
  return settings.application_replay ? the<InPlaceStrategy>() : the<WindowStrategy>();
}

}  // namespace kprof::agent
