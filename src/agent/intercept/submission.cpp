#include "agent/intercept/submission.h"

#include "agent/host/process.h"
#include "agent/intercept/capture.h"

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

}  // namespace

Submission::Submission(const Call& call, const Target& target, std::uint64_t graph_launch)
    : call_(call), session_(call.session), target_(target), graph_launch_(graph_launch) {}

std::uint32_t Submission::stream_number() const {
  const bool per_thread = target_.stream == CU_STREAM_PER_THREAD;
  const bool is_default = per_thread || target_.stream == CU_STREAM_LEGACY;
  std::uint32_t number = 0;
  session_.cupti.cuptiGetStreamIdEx(target_.context->handle, is_default ? nullptr : target_.stream,
                                    per_thread ? 1 : 0, &number);
  return number;
}

std::optional<wire::LaunchId> Submission::add(
    const Function& function, const wire::Shape& shape,
    const std::function<std::shared_ptr<const KernelLaunch>()>& copy) {
  Context& context = *target_.context;
  if (function.traits.uses_heap) context.gpu.note_heap_use();
  Selector::Candidate candidate{function.name, context.owner().device, shape,
                                [this] { return session_.origins.is_in_selected_ranges(); }};
  if (session_.settings.launch_filter) {
    candidate.is_wanted = [&](std::uint32_t kernel) {
      return session_.link.ask<wire::Verdict>(wire::LaunchQuery{kernel, context.id, stream_number()})
          .selected;
    };
  }
  const auto [kernel, launch, tally] = session_.selector.next(candidate);
  const auto timed = context.device.plan.configs.empty() ? launch : std::nullopt;
  if (timed || tally || (graph_launch_ != 0 && session_.durations() != nullptr)) {
    to_time_.push_back({function.name, timed, tally});
  }
  if (!launch) return launch;

  if (launches_.empty()) first_kernel_ = kernel;
  launches_.push_back(*launch);
  kernels_.push_back(copy());
  record_ = {.id = *launch,
             .kernel = kernel,
             .device = context.owner().device,
             .context = context.id,
             .stream = stream_number(),
             .thread = gettid(),
             .graph_launch = graph_launch_};
  kernels_.back()->describe(session_.driver, record_);
  session_.origins.describe(record_);
  session_.link.send(record_);
  return launch;
}

After Submission::submit(const std::function<Work()>& build) {
  After after = time(measure(build));
  if (!session_.settings.kill || launches_.empty() || !session_.selector.is_exhausted()) return after;
  return [&session = session_, after = std::move(after)](CUresult result) {
    if (after) after(result);
    session.end_process();
  };
}

After Submission::measure(const std::function<Work()>& build) {
  const wire::Settings& settings = session_.settings;
  // A graph's kernels cannot be measured as they run, so application replay replays them, in its first run.
  if (launches_.empty() || (graph_launch_ != 0 && settings.run > 0)) return session_.pass_unrecorded(target_);
  try {
    if (session_.has_finished()) {
      session_.say_goodbye();
      throw Refusal{SkipReason::not_replayable, "it was launched while the process was exiting"};
    }
    if (settings.capture) return capture();
    if (target_.context->device.plan.configs.empty()) return {};
    if (!settings.application_replay || graph_launch_ != 0) return replay(build);
    auto turn = session_.link.ask<wire::Turn>(wire::TurnQuery{launches_.front(), session_.may_wait(target_)});
    if (turn.measure) {
      refuse_unless_measurable();
      return session_.measure_in_place(target_, launches_.front(), std::move(turn));
    }
  } catch (const Refusal& why) {
    report_skipped(session_.report, launches_, why);
  }
  return session_.pass_unrecorded(target_);
}

After Submission::time(After then) {
  if (std::ranges::none_of(to_time_, [](const auto& kernel) { return kernel.launch || kernel.tally; }))
    return then;
  const std::uint32_t call = call_.data.correlationId;
  std::vector<wire::LaunchId> timed;
  for (Durations::Expected& kernel : to_time_) {
    if (kernel.launch) timed.push_back(*kernel.launch);
    session_.durations()->expect(call, std::move(kernel));
  }
  return [&session = session_, call, timed = std::move(timed), then = std::move(then)](CUresult result) {
    if (then) then(result);
    if (result == CUDA_SUCCESS) return;
    session.durations()->forget(call);
    report_skipped(session.report, timed, {SkipReason::launch_failed, session.driver.error_name(result)});
  };
}

After Submission::capture() {
  if (graph_launch_ != 0) throw Refusal{SkipReason::not_replayable, "it is a node of a graph"};
  refuse_unless_measurable();
  session_.functions.drop_stale_variables();
  refuse_unless_repeatable(*kernels_.front());
  try {
    return capture_launch(session_, target_, *kernels_.front(), record_);
  } catch (const DriverError& error) {
    throw Refusal{SkipReason::not_replayable, error.what()};
  }
}

After Submission::replay(const std::function<Work()>& build) {
  refuse_unless_measurable();
  session_.functions.drop_stale_variables();
  Work work = build();
  work.kernel = first_kernel_ + 1;
  for (const auto& kernel : kernels_) refuse_unless_repeatable(*kernel);
  target_.context->add_implicit_state(work);
  if (!session_.has_open_window()) session_.recorded_kernels.clear();
  for (const auto& kernel : kernels_)
    session_.recorded_kernels[kernel->function().name].insert(kernel->function().handle);
  return session_.record(target_, std::move(work));
}

void Submission::refuse_unless_measurable() const {
  if (!session_.captures.empty()) throw Refusal{SkipReason::capture_in_progress};
  CUgreenCtx green = nullptr;
  if (session_.has_green_contexts &&
      session_.driver.cuStreamGetGreenCtx(target_.stream, &green) == CUDA_SUCCESS && green != nullptr) {
    throw Refusal{SkipReason::not_replayable, "it runs in a green context"};
  }
}

void Submission::refuse_unless_repeatable(const KernelLaunch& kernel) const {
  const std::string& name = kernel.function().name;
  if (name.starts_with("nccl") || name.find("ncclDevKernel") != std::string::npos) {
    throw Refusal{SkipReason::collective};
  }
  if (session_.has_attached_memory && target_.context->gpu.host_access().locks_managed) {
    throw Refusal{
        SkipReason::not_replayable,
        "the program attaches managed memory to a stream or the host, which on this system bars kprof"};
  }
  const bool reaches_pageable =
      target_.context->device.description.attributes[CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS] != 0;
  for (const Address pointer : kernel.likely_pointers()) {
    // A pointer just past an allocation marks the end of a range.
    if (pointer < kLowestLikelyAddress || session_.space.find(pointer) != nullptr ||
        session_.space.find(pointer - 1) != nullptr) {
      continue;
    }
    if (is_known_to_cuda(session_.driver, pointer)) {
      throw Refusal{SkipReason::not_replayable, "it is passed memory whose allocation kprof did not see"};
    }
    if (reaches_pageable && is_mapped(pointer) && host_mapping_at(pointer).writable) {
      throw Refusal{SkipReason::pageable_memory};
    }
  }
}

}  // namespace kprof::agent
