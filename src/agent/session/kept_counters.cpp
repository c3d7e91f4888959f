// When the counters may stay open between windows, and their going back to other processes.

#include "agent/session/session.h"

namespace kprof::agent {

// Not beside CUPTI's other collectors, nor with state that the session might not follow.
bool Session::allows_kept_counters() const {
  if (contexts_.size() != 1 || is_making_way_) return false;
  const Context& only = contexts_.begin()->second;
  return !settings.source && !settings.application_replay && durations_ == nullptr &&
         !program.has_green_contexts && !only.has_hidden_state() && !only.gpu.host_access().locks_managed;
}

bool Session::may_keep_counters() const {
  return allows_kept_counters() && !finished_ && selector.is_on() && !selector.is_exhausted();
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
  const auto is_overdue = [](const auto& entry) { return entry.second.counters.kept().is_overdue(); };
  if (std::ranges::any_of(contexts_, is_overdue)) release_counters(Patience::glance);
}

}  // namespace kprof::agent
