#include "agent/session/session.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <ranges>

#include "agent/host/threads.h"
#include "common/cuda/probe.h"

namespace kprof::agent {
namespace {

using namespace std::chrono_literals;

// Bound what a kill can lose, and how long results take to appear.
constexpr auto kOldestWindow = 10s;
constexpr auto kLongestWithoutLaunch = 2s;

}  // namespace

Session::Session(const Driver& cuda_driver, const Cupti& cupti_library, Link& kprof_link,
                 const wire::Settings& given)
    : driver(cuda_driver),
      cupti(cupti_library),
      settings(given),
      serves_blocks(!given.enabled),
      keeps_cubins(given.source || given.capture || serves_blocks),
      report([this](const wire::Record& record) {
        const auto timer = phases_.time(Phases::send);
        link().send(record);
      }),
      gate(std::chrono::milliseconds(settings.wait_limit_ms)),
      functions(driver, space),
      cubins(cupti),
      selector(new_selector()),
      origins(new_origins()),
      first_link_(kprof_link),
      link_(&kprof_link),
      progress_(driver, gate, std::chrono::milliseconds(settings.wait_limit_ms)),
      shared_{driver,
              cupti,
              settings,
              gate,
              space,
              progress_,
              phases_,
              cubins,
              report,
              {[this](const wire::AuditQuery& query) { return ask<wire::Plan>(query); },
               [this](wire::Audit audit) { return ask<wire::AuditResult>(std::move(audit)); }},
              [this] { return make_way_for_replay(); },
              [this] { after_window(); },
              [this] { return keeping(); }} {}

Guard Session::make_way_for_replay() {
  if (keeping() == Keeping::not_at_all) release_counters(Patience::limit);
  if (!std::exchange(has_replayed_, true) && !samples_code()) {
    for (auto& [handle, context] : contexts_) context.instruments.stop_watching();
  }
  return durations_ != nullptr ? durations_->pause() : nullptr;
}

void Session::after_window() {
  release_held_frees();
  if (keeping() != Keeping::between_windows) release_counters(Patience::limit);
}

// A later block can sample only code that the sampler has seen before the first replay.
bool Session::watches_code(const Context& context) const {
  if (is_making_way_) return false;
  return samples_code() || (serves_blocks && !has_replayed_ && context.device.strategy->needs().snapshots);
}

Selector Session::new_selector() {
  return {settings, [this](const wire::Kernel& kernel) { return ask<wire::Selected>(kernel).selected; }};
}

LaunchOrigins Session::new_origins() {
  return {settings, [this](const wire::RangeQuery& query) { return ask<wire::Selected>(query).selected; },
          report};
}

void Session::adopt(Link& kprof_link, const wire::Settings& given) {
  link_ = &kprof_link;
  settings = given;
  selector = new_selector();
  origins = new_origins();
  kinds = {};
  phases_ = {};
  gate.set_longest_loan(std::chrono::milliseconds(settings.wait_limit_ms));
  progress_.set_wait_limit(std::chrono::milliseconds(settings.wait_limit_ms));
  cubins.forget_taken();
  for (auto& [ordinal, device] : devices_) device.set_plan(settings, {});
}

// Not at each context's next call, which may come during a capture.
void Session::begin_block(Link& kprof_link, const wire::Settings& given) {
  adopt(kprof_link, given);
  lose_track_of_streams();
  for (auto& [handle, context] : contexts_) {
    const CurrentContext current(driver, handle);
    device_of(handle);
    context.follow_plan(shared_);
  }
  for (auto& [handle, context] : contexts_) {
    const CurrentContext current(driver, handle);
    if (watches_code(context)) context.instruments.watch_code();
  }
}

void Session::end_block() {
  close_windows();
  make_room(kAllOfIt);
  for (auto& [handle, context] : contexts_) context.instruments.stop_watching();
  flush_durations();
  stop_timing();
  say_goodbye();
  durations_ = nullptr;
  adopt(first_link_, between_blocks());
}

const Device& Session::device(int ordinal) {
  const auto [entry, is_new] = devices_.try_emplace(ordinal);
  Device& device = entry->second;
  if (!settings.enabled) {
    if (is_new) device.description = describe_device(driver, ordinal);
    device.set_plan(settings, {});
    return device;
  }
  if (device.is_planned) return device;
  // Probing waits for this GPU's counters, whose holder may be waiting for those of another.
  release_counters(Patience::limit);
  const auto timer = phases_.time(Phases::set_up);
  const AgentThreadName name;
  if (device.description.counter_availability.empty())
    device.description = probe_device(driver, cupti, ordinal);
  device.set_plan(settings, ask<wire::Plan>(device.description));
  device.is_planned = true;
  const LaunchStrategy::Needs needs = device.strategy->needs();
  if (needs.snapshots && device.description.attributes[CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS] != 0)
    link().send(wire::Notice{wire::NoticeKind::pageable_unwatched});
  if ((needs.durations || settings.per_launch_config) && durations_ == nullptr)
    durations_ = new Durations(cupti, [&to = link()](const wire::Record& record) { to.send(record); });
  start_timing();
  return device;
}

const Device& Session::device_of(CUcontext handle) {
  CUdevice ordinal = 0;
  driver.check(driver.cuCtxGetDevice(&ordinal), "finding a context's GPU");
  // Code that is loaded already must be shown to the sampler before the counters are probed.
  const bool may_sample = samples_code() || (serves_blocks && settings.enabled && !has_replayed_);
  if (may_sample && !is_making_way_) show_code_to_sampler(handle);
  return device(ordinal);
}

Context& Session::context(CUcontext handle) {
  if (const auto known = contexts_.find(handle); known != contexts_.end()) return known->second;
  const CurrentContext current(driver, handle);
  const Device& found = device_of(handle);
  progress_.add_context(handle);
  Context& added = contexts_.try_emplace(handle, shared_, handle, found).first->second;
  if (watches_code(added)) added.instruments.watch_code();
  return added;
}

void Session::show_code_to_sampler(CUcontext handle) {
  const AgentThreadName name;
  const CurrentContext current(driver, handle);
  const CodeWatch loaded_so_far(cupti, handle);
}

void Session::show_code_to_sampler() {
  if (contexts_.empty() || std::exchange(has_shown_code_, true)) return;
  for (const auto& [handle, context] : contexts_) show_code_to_sampler(handle);
}

std::vector<CUcontext> Session::context_handles() const {
  std::vector<CUcontext> handles;
  std::ranges::copy(std::views::keys(contexts_), std::back_inserter(handles));
  return handles;
}

void Session::remove_context(CUcontext handle) {
  close_windows();
  release_counters(Patience::limit);
  if (auto ended = contexts_.extract(handle)) {
    InPlace& in_place = ended.mapped().in_place;
    if (in_place.is_open()) in_place.withdraw({wire::SkipReason::not_replayable, "its context ended first"});
    ended.mapped().instruments.release();
  }
  progress_.remove_context(handle);
  space.remove_context(handle);
  held_frees.forget_lost();
  functions.forget_code();
}

void Session::remove_green_context(CUgreenCtx green) {
  close_windows();
  for (auto& [handle, context] : contexts_) context.forget_green_context(green);
}

void Session::remove_surfaces(const void* array) {
  for (auto& [handle, context] : contexts_) context.surfaces.remove(array);
}

bool Session::has_open_window() const {
  return std::ranges::any_of(contexts_, [](const auto& entry) { return entry.second.has_open_window(); });
}

StreamKey Session::key_of(const Target& target) const {
  // An invalid stream keeps a key that no other has.
  unsigned long long id = ~0ULL;
  driver.cuStreamGetId(target.stream, &id);
  return id;
}

void Session::tell_recorders(const Target& target, Written written, const Context* except) {
  if (!has_open_window()) return;
  const StreamKey key = key_of(target);
  for_each_open([&](Context& context) { context.recorder->before_unrecorded(key, written); }, except);
}

// A process that is killed at its last launch would never release the stream.
bool Session::may_copy_ahead(const Target& target) const {
  return contexts_.size() == 1 && !program.has_green_contexts && !settings.kill &&
         progress_.has_work_only_in(target.stream) && target.context->surfaces.mirrors().empty();
}

After Session::record(const Target& target, Work work) {
  Context& context = *target.context;
  const bool has_launches = !launches_of({&work, 1}).empty();
  if (has_launches) last_recorded_ = Clock::now();
  tell_recorders(target, std::nullopt, &context);
  work.stream = key_of(target);
  if (may_copy_ahead(target))
    work.copy_ahead = std::bind_front(&HelperKernels::transfer_in, &context.helpers, target.stream);
  const CurrentContext current(driver, context.handle);
  const bool was_open = has_open_window();
  if (!context.recorder->before(std::move(work))) {
    if (has_launches) give_way_to_unmeasured();
    return mark_progress(target);
  }
  if (has_launches) last_recorded_ = Clock::now();
  if (!was_open) window_opened_ = last_recorded_;
  return follow(
      target,
      [this, target] {
        // With the context current, a default stream is no longer the green context's.
        CUstream stream = target.green == nullptr ? target.stream : nullptr;
        target.context->recorder->after(progress_.mark(target.context->handle, stream));
      },
      [&context](const Refusal& why) { context.recorder->withdraw(why); });
}

After Session::follow(const Target& target, std::function<void()> succeeded,
                      std::function<void(const Refusal&)> failed) {
  progress_.note_work_in(target.stream);
  followed_ = std::make_shared<std::function<void(const Refusal&)>>(std::move(failed));
  return [this, handle = target.context->handle, succeeded = std::move(succeeded),
          mine = followed_](CUresult result) {
    if (followed_ != mine) return;
    followed_.reset();
    const CurrentContext current(driver, handle);
    if (result == CUDA_SUCCESS) {
      succeeded();
    } else {
      (*mine)({wire::SkipReason::launch_failed, driver.error_name(result)});
    }
  };
}

void Session::stop_following() {
  if (const auto failed = std::exchange(followed_, nullptr)) (*failed)({wire::SkipReason::still_running});
}

void Session::announce_unrecorded(const Target& target, Written written) {
  tell_recorders(target, written, nullptr);
  if (InPlace& in_place = target.context->in_place; in_place.is_open()) {
    const CurrentContext current(driver, target.context->handle);
    in_place.before_other_work(key_of(target));
  }
}

After Session::pass_unrecorded(const Target& target, Written written) {
  announce_unrecorded(target, written);
  return mark_progress(target);
}

After Session::pass_errand(const Target& target, Errand errand) {
  Context& context = *target.context;
  if (contexts_.size() != 1 || !context.recorder->is_open() || context.in_place.is_open())
    return pass_unrecorded(target, Range());
  const CurrentContext current(driver, context.handle);
  context.recorder->before_errand(key_of(target), errand);
  return mark_progress(target);
}

After Session::pass_unbounded(const Target& target, Written written) {
  announce_unrecorded(target, written);
  give_way_to_unmeasured();
  return mark_progress(target);
}

After Session::mark_progress(const Target& target) {
  progress_.note_work_in(target.stream);
  if (!target.context->device.strategy->needs().progress || finished_ || is_making_way_ ||
      (selector.is_exhausted() && !has_open_window()) || !progress_.wants_mark()) {
    return {};
  }
  return [this, target](CUresult result) {
    if (result == CUDA_SUCCESS && program.capturing_streams.empty())
      progress_.mark_if_room(target.context->handle, target.stream);
  };
}

void Session::before_download() {
  for (auto& [handle, context] : contexts_) context.recorder->before_download();
}

void Session::try_close_windows(Patience patience) {
  for_each_open([&](Context& context) {
    context.in_place.try_close(patience);
    context.recorder->try_close(patience);
  });
}

void Session::close_windows(Patience patience) {
  for_each_open([&](Context& context) {
    context.in_place.try_close(patience);
    context.recorder->close(patience);
  });
  // The call that follows may be one that kprof does not know.
  lose_track_of_streams();
}

void Session::close_overdue_windows() {
  if (durations_ != nullptr && program.capturing_streams.empty()) durations_->flush();
  const Clock::time_point now = Clock::now();
  const bool overdue = selector.is_exhausted() || now - window_opened_ > kOldestWindow ||
                       now - last_recorded_ > kLongestWithoutLaunch;
  for_each_open([&](Context& context) {
    context.in_place.try_close(Patience::glance);
    if (!overdue && !context.recorder->is_full()) return;
    // A managed variable is unknown until a kernel of its module is launched.
    const bool host_may_mind =
        context.recorder->shares_memory_with_host() || context.gpu.host_access().locks_managed;
    if (host_may_mind && !context.gpu.are_threads_parked()) {
      has_deferred_windows_ = true;
    } else {
      context.recorder->try_close(Patience::limit);
    }
  });
  if (!has_open_window()) window_opened_ = Clock::now();
}

void Session::close_deferred_windows() {
  if (std::exchange(has_deferred_windows_, false)) try_close_windows(Patience::glance);
}

void Session::release_instruments() {
  release_counters(Patience::limit);
  for (auto& [handle, context] : contexts_) context.instruments.release();
}

void Session::finish() {
  if (std::exchange(finished_, true)) return;
  end_range();
  close_windows();
  release_instruments();
  flush_durations();
  say_goodbye();
}

bool Session::wait_idle(Patience patience) try {
  return progress_.wait_idle(patience);
} catch (const Refusal&) {
  return false;
}

void Session::end_process() {
  close_windows(Patience::blocking);
  finish();
  report(wire::Notice{wire::NoticeKind::killed});
  // Not through the C library: the shim would wait for the agent, and exit handlers for the gate.
  syscall(SYS_exit_group, 0);
  __builtin_unreachable();
}

void Session::say_goodbye() {
  wire::Goodbye totals = selector.totals();
  totals.tallies = kinds.split(totals.tallies, [this](std::size_t timer) { return durations_->read(timer); });
  totals.phases = phases_.totals();
  link().send(totals);
}

bool Session::may_wait(const Target& target) const {
  return program.has_streams || program.has_green_contexts || contexts_.size() > 1 ||
         target.stream != CU_STREAM_LEGACY || space.has_had_shared_memory() ||
         target.context->device.description.attributes[CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS] != 0;
}

bool Session::has_gpu_caught_up(bool starts_anew) try {
  if (!program.capturing_streams.empty()) return true;
  if (starts_anew) progress_.record_everything();
  return progress_.is_everything_done();
} catch (const Refusal&) {
  return true;  // a fault stays for the application to find
}

std::uint32_t Session::number_of(const std::string& kernel) {
  return kernel_numbers_.try_emplace(kernel, kernel_numbers_.size() + 1).first->second;
}

}  // namespace kprof::agent
