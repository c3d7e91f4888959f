// When the counters may stay open between windows, and their going back to other processes.

#include "agent/session/session.h"

namespace kprof::agent {

// Not beside CUPTI's other collectors, nor where the GPU could be waiting for a process that wants them.
bool Session::may_keep_counters() const {
  if (contexts_.size() != 1 || finished_ || is_making_way_ || !selector.is_on() || selector.is_exhausted())
    return false;
  const Context& only = contexts_.begin()->second;
  return !settings.source && !settings.application_replay && durations_ == nullptr &&
         !program.has_green_contexts && !only.has_hidden_state() && !only.gpu.host_access().locks_managed &&
         !only.recorder->shares_memory_with_others();
}

bool Session::release_counters(Patience patience) {
  for (auto& [handle, context] : contexts_) {
    if (!context.counters.kept().is_kept()) continue;
    if (!program.capturing_streams.empty()) return false;
    try {
      if (!progress_.wait_idle(patience)) return false;
    } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): after a fault nothing runs
    }
    const CurrentContext current(driver, handle);
    context.counters.release();
  }
  return true;
}

void Session::release_overdue_counters() {
  // Each try holds up the application's calls.
  constexpr std::chrono::milliseconds kBetweenTries{200};
  if (Clock::now() - release_failed_ < kBetweenTries) return;
  for (auto& [handle, context] : contexts_) {
    const KeptSession& kept = context.counters.kept();
    if (kept.is_overdue() &&
        !release_counters(kept.is_wanted_elsewhere() ? Patience::limit : Patience::glance))
      release_failed_ = Clock::now();
  }
}

}  // namespace kprof::agent
