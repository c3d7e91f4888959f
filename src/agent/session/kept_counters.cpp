// When the counters may be open while the program runs, and their going back to other processes.

#include "agent/session/session.h"

namespace kprof::agent {

// Not beside CUPTI's other collectors, nor with state that the session might not follow.
Keeping Session::keeping() const {
  if (contexts_.size() != 1 || is_making_way_) return Keeping::not_at_all;
  const Context& only = contexts_.begin()->second;
  if (settings.source || settings.application_replay || durations_ != nullptr || program.has_green_contexts ||
      only.has_hidden_state() || only.gpu.host_access().locks_managed) {
    return Keeping::not_at_all;
  }
  const bool may_select_more = !finished_ && selector.is_on() && !selector.is_exhausted();
  return may_select_more ? Keeping::between_windows : Keeping::within_window;
}

// The cost grows with the launches that they have room for, so a small window is better off waiting.
bool Session::open_counters_early() {
  constexpr std::size_t kLeastLaunches = 32;
  constexpr std::chrono::milliseconds kLeastPause{100};
  if (!may_open_early_ || has_replayed_ || keeping() != Keeping::between_windows) return false;
  Context& only = contexts_.begin()->second;
  if (only.recorder->launches() < kLeastLaunches || Clock::now() - last_recorded_ < kLeastPause) return false;
  if (!wait_idle(Patience::glance)) return false;
  may_open_early_ = false;
  try {
    const CurrentContext current(driver, only.handle);
    only.counters.open_early(std::min<std::uint64_t>(only.recorder->most_launches(), settings.launch_count));
  } catch (...) {
    current_refusal();  // the window's end meets it again
  }
  return true;
}

// Such work may never end, and closing them takes an idle GPU.
void Session::give_way_to_unmeasured() {
  may_open_early_ = false;
  release_counters(Patience::glance);
}

void Session::release_counters(Patience patience) {
  // Each glance at a busy GPU holds up the application.
  constexpr std::chrono::milliseconds kBetweenGlances{200};
  for (auto& [handle, context] : contexts_) {
    if (!context.counters.kept().is_kept() || !program.capturing_streams.empty()) continue;
    if (patience == Patience::glance && Clock::now() - release_failed_ < kBetweenGlances) continue;
    if (!try_release_counters(context, patience)) release_failed_ = Clock::now();
  }
}

// Also serves an agent that has failed, so it throws nothing.
bool Session::try_release_counters(Context& context, Patience patience) try {
  const CurrentContext current(driver, context.handle);
  try {
    if (!progress_.wait_idle(patience)) return false;
  } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): after a fault nothing runs
  }
  context.counters.close_kept();
  return true;
} catch (const DriverError&) {
  return false;
}

void Session::release_overdue_counters() {
  // By the window that they opened early for, unless that may stay open for good.
  const bool is_awaited = !has_replayed_ && has_open_window() && !has_deferred_windows_;
  const auto is_overdue = [&](const auto& entry) {
    return entry.second.counters.kept().is_overdue(is_awaited);
  };
  if (std::ranges::any_of(contexts_, is_overdue)) release_counters(Patience::glance);
}

}  // namespace kprof::agent
