#include "agent/intercept/submission.h"
#include "common/base/thread_id.h"

namespace kprof::agent {

using wire::SkipReason;

Submission::Submission(const Call& call, const Target& target, std::uint64_t graph_launch)
    : call_(call), session_(call.session), selected_{target}, graph_launch_(graph_launch) {}

std::uint32_t Submission::stream_number() const {
  const bool per_thread = selected_.target.stream == CU_STREAM_PER_THREAD;
  const bool is_default = per_thread || selected_.target.stream == CU_STREAM_LEGACY;
  std::uint32_t number = 0;
  session_.cupti.cuptiGetStreamIdEx(selected_.target.context->handle,
                                    is_default ? nullptr : selected_.target.stream, per_thread ? 1 : 0,
                                    &number);
  return number;
}

std::optional<wire::LaunchId> Submission::add(
    const Function& function, const wire::Shape& shape,
    const std::function<std::shared_ptr<const KernelLaunch>()>& copy) {
  Context& context = *selected_.target.context;
  if (function.traits.uses_heap) context.gpu.note_heap_use();
  Selector::Candidate candidate{function.name, context.owner().device, shape,
                                [this] { return session_.origins.is_in_selected_ranges(); }};
  if (session_.settings.launch_filter) {
    candidate.is_wanted = [&](std::uint32_t kernel) {
      return session_.ask<wire::Selected>(wire::LaunchQuery{kernel, context.id, stream_number()}).selected;
    };
  }
  // Application replay must select the same launches in every run.
  if (!session_.settings.application_replay) {
    candidate.is_new_kind = [this](std::size_t tally) {
      Durations& durations = *session_.durations();
      return session_.kinds.is_new_kind(
          tally, [&](std::size_t timer) { return durations.read(timer); },
          [&] {
            if (session_.program.capturing_streams.empty()) durations.flush();
          });
    };
  }
  const auto [kernel, launch, tally] = session_.selector.next(candidate);
  const auto timer = tally ? std::optional(session_.kinds.count(*tally, launch.has_value())) : std::nullopt;
  if (session_.settings.per_launch_config) session_.kinds.passed(function.name, shape);
  const auto timed = context.device.strategy->needs().durations ? launch : std::nullopt;
  if (timed || timer || (graph_launch_ != 0 && session_.durations() != nullptr)) {
    to_time_.push_back({function.name, timed, timer});
  }
  if (!launch) return launch;

  if (session_.settings.source) context.instruments.expect(*launch, function.module);
  selected_.launches.push_back(*launch);
  selected_.kernels.push_back(copy());
  selected_.latest = {.id = *launch,
                      .kernel = kernel,
                      .device = context.owner().device,
                      .context = context.id,
                      .stream = stream_number(),
                      .thread = this_thread_id(),
                      .graph_launch = graph_launch_};
  selected_.kernels.back()->describe(session_.driver, selected_.latest);
  selected_.latest.argument_bytes = session_.space.bytes_around(selected_.kernels.back()->likely_pointers());
  session_.origins.describe(selected_.latest);
  session_.link().send(selected_.latest);
  return launch;
}

After Submission::submit(std::function<Work()> describe) {
  selected_.describe = std::move(describe);
  After after = time(measure());
  if (!session_.settings.kill || selected_.launches.empty() || !session_.selector.is_exhausted())
    return after;
  return [&session = session_, after = std::move(after)](CUresult result) {
    if (after) after(result);
    session.end_process();
  };
}

After Submission::measure() {
  // Of application replay's runs, only the first measures graphs.
  if (selected_.launches.empty() || (graph_launch_ != 0 && session_.settings.run > 0))
    return session_.pass_unrecorded(selected_.target);
  try {
    if (session_.has_finished()) {
      session_.say_goodbye();
      throw Refusal{SkipReason::not_replayable, "it was launched while the process was exiting"};
    }
    return selected_.target.context->device.strategy->submit(session_, selected_);
  } catch (const Refusal& why) {
    report_skipped(session_.report, selected_.launches, why);
  }
  return session_.pass_unrecorded(selected_.target);
}

After Submission::time(After then) {
  if (std::ranges::none_of(to_time_, [](const auto& kernel) { return kernel.launch || kernel.timer; }))
    return then;
  const std::uint32_t call = call_.data.correlationId;
  std::vector<wire::LaunchId> timed;
  for (Durations::Expected& kernel : to_time_) {
    if (kernel.launch) timed.push_back(*kernel.launch);
    session_.durations()->expect(call, std::move(kernel));
  }
  return [&session = session_, durations = session_.durations(), call, timed = std::move(timed),
          then = std::move(then)](CUresult result) {
    if (then) then(result);
    if (result == CUDA_SUCCESS) return;
    durations->forget(call);
    report_skipped(session.report, timed, {SkipReason::launch_failed, session.driver.error_name(result)});
  };
}

}  // namespace kprof::agent
