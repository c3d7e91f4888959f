// A session's use of CUPTI's activity records, in turns with a profiler of the application's own.

#include "agent/session/session.h"
#include "agent/sharing/guest.h"

namespace kprof::agent {

void Session::start_timing() {
  if (durations_ == nullptr || durations_->is_started() || is_making_way_) return;
  // A block has its turn whatever else a guest has left on.
  is_making_way_ = !serves_blocks && has_guest_any_activity();
  if (is_making_way_) return;
  displace_guest();
  durations_->start();
}

void Session::flush_durations() {
  if (durations_ == nullptr || !program.capturing_streams.empty()) return;
  // What ended before a fault is still reported.
  wait_idle(Patience::limit);
  durations_->flush();
}

void Session::stop_timing() {
  if (durations_ != nullptr) durations_->stop();
}

void Session::make_way_for_guest() {
  if (std::exchange(is_making_way_, true)) return;
  withdraw_range({wire::SkipReason::other_profiler});
  close_windows();
  release_counters(Patience::limit);
  for (auto& [handle, context] : contexts_) context.instruments.stop_watching();
  flush_durations();
  stop_timing();
}

void Session::take_over_from_guest() {
  if (!is_making_way_ || is_guest_recording()) return;
  is_making_way_ = false;
  start_timing();
  for (auto& [handle, context] : contexts_) {
    const CurrentContext current(driver, handle);
    if (watches_code(context)) context.instruments.watch_code();
  }
}

}  // namespace kprof::agent
