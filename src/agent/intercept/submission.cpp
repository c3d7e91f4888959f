#include "agent/intercept/submission.h"
#include "common/base/thread_id.h"

namespace kprof::agent {

using wire::SkipReason;

Submission::Submission(const Call& call, const Target& target, std::uint64_t graph_launch)
    : call_(call), session_(call.session), selected_{target}, graph_launch_(graph_launch) {
  session_.take_over_from_guest();
}

std::uint32_t Submission::stream_number() const {
  const bool per_thread = selected_.target.stream == CU_STREAM_PER_THREAD;
  const bool is_default = per_thread || selected_.target.stream == CU_STREAM_LEGACY;
  std::uint32_t number = 0;
  session_.cupti.cuptiGetStreamIdEx(selected_.target.context->handle,
                                    is_default ? nullptr : selected_.target.stream, per_thread ? 1 : 0,
                                    &number);
  return number;
}

Selector::Choice Submission::choose(Selector::Candidate candidate) {
  const Context& context = *selected_.target.context;
  candidate.device = context.owner().device;
  candidate.is_in_ranges = [this] { return session_.origins.is_in_selected_ranges(); };
  if (session_.settings.launch_filter) {
    candidate.is_wanted = [&](std::uint32_t kernel) {
      return session_.ask<wire::Selected>(wire::LaunchQuery{kernel, context.id, stream_number()}).selected;
    };
  }
  return session_.selector.next(candidate);
}

void Submission::begin_record(wire::LaunchId launch, std::uint32_t kernel) {
  const Context& context = *selected_.target.context;
  selected_.launches.push_back(launch);
  selected_.latest = {.id = launch,
                      .kernel = kernel,
                      .device = context.owner().device,
                      .context = context.id,
                      .stream = stream_number(),
                      .thread = this_thread_id(),
                      .graph_launch = graph_launch_};
  CUdevResource sms{};
  if (CUgreenCtx green = selected_.target.green;
      green != nullptr &&
      session_.driver.cuGreenCtxGetDevResource(green, &sms, CU_DEV_RESOURCE_TYPE_SM) == CUDA_SUCCESS) {
    selected_.latest.green_sms = sms.sm.smCount;
  }
}

void Submission::send_record() {
  session_.origins.describe(selected_.latest);
  session_.link().send(selected_.latest);
}

std::optional<wire::LaunchId> Submission::add(
    const Function& function, const wire::Shape& shape,
    const std::function<std::shared_ptr<const KernelLaunch>()>& copy) {
  Context& context = *selected_.target.context;
  if (function.traits.uses_heap) context.gpu.note_heap_use();
  is_delay_ = function.role == names::XlaHelper::delay && graph_launch_ == 0;
  Selector::Candidate candidate{.name = function.name, .shape = shape};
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
  const auto [kernel, launch, tally] = choose(std::move(candidate));
  const auto timer = tally ? std::optional(session_.kinds.count(*tally, launch.has_value())) : std::nullopt;
  if (session_.settings.per_launch_config) session_.kinds.passed(function.name, shape);
  const auto timed = context.device.strategy->needs().durations ? launch : std::nullopt;
  if (!session_.is_making_way() &&
      (timed || timer || (graph_launch_ != 0 && session_.durations() != nullptr))) {
    to_time_.push_back({function.name, timed, timer});
  }
  if (!launch) return launch;

  begin_record(*launch, kernel);
  const std::shared_ptr<const KernelLaunch>& kept = selected_.kernels.emplace_back(copy());
  if (session_.settings.source) context.instruments.expect(*launch, kept);
  kept->describe(session_.driver, selected_.latest);
  selected_.latest.argument_bytes = session_.space.bytes_around(kept->likely_pointers());
  send_record();
  return launch;
}

std::optional<wire::LaunchId> Submission::add_whole(wire::Unit unit, const std::string& name,
                                                    std::vector<std::string> other_names) {
  selected_.unit = unit;
  const auto [kernel, launch, tally] = choose({.name = name, .other_names = std::move(other_names)});
  if (tally) session_.kinds.count(*tally, launch.has_value());
  if (!launch) return launch;
  begin_record(*launch, kernel);
  send_record();
  return launch;
}

std::optional<wire::LaunchId> Submission::add_graph(const std::string& name, const GraphCopy& graph) {
  std::set<std::string> names{"graph"};
  selected_.kernels = graph.kernels();
  selected_.own_memory = graph.allocations();
  for (const GraphNode::Kernel& kernel : selected_.kernels) {
    if (kernel->function().traits.uses_heap) selected_.target.context->gpu.note_heap_use();
    names.insert(kernel->function().name);
  }
  return add_whole(wire::Unit::graph, name, {names.begin(), names.end()});
}

bool Submission::measures_ranges() const {
  return session_.settings.unit == wire::Unit::range &&
         selected_.target.context->device.strategy->needs().counters;
}

After Submission::submit_in_range() {
  session_.follow_nvtx();
  if (!session_.is_in_range()) {
    session_.begin_range_if_due();
    add_whole(wire::Unit::range, "range", {});
  } else if (!selected_.target.context->in_place.is_in_range()) {
    session_.withdraw_range({SkipReason::not_replayable, "it has kernels of several contexts"});
  }
  return measure();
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
  // Of application replay's runs, only the first measures the kernels of graphs.
  const bool has_nodes = graph_launch_ != 0 && selected_.unit == wire::Unit::kernel;
  if (selected_.launches.empty() || (has_nodes && session_.settings.run > 0)) return pass();
  try {
    if (session_.is_making_way()) throw Refusal{SkipReason::other_profiler};
    if (session_.has_finished()) {
      session_.say_goodbye();
      throw Refusal{SkipReason::not_replayable, "it was launched while the process was exiting"};
    }
    return selected_.target.context->device.strategy->submit(session_, selected_);
  } catch (const Refusal& why) {
    report_skipped(session_.report, selected_.launches, why);
  }
  return pass();
}

After Submission::pass() {
  return is_delay_ ? session_.pass_errand(selected_.target, Errand::held_by_host)
                   : session_.pass_unbounded(selected_.target);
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
