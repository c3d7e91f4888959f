// The device memory that a session holds, and its going back to the application.

#include "agent/session/session.h"

namespace kprof::agent {

void Session::make_room(std::uint64_t bytes) {
  was_short_of_room_ = false;
  if (!program.capturing_streams.empty()) return;
  for (auto& [handle, context] : contexts_) {
    if (context.borrowed_bytes() == 0 && !context.recorder->is_open() && !context.counters.kept().is_kept())
      continue;
    const CurrentContext current(driver, handle);
    if (!context.make_room(bytes)) was_short_of_room_ = true;
  }
  release_held_frees();
}

std::uint64_t Session::borrowed_bytes(int device) const {
  std::uint64_t bytes = 0;
  for (const auto& [handle, context] : contexts_)
    bytes += context.owner().device == device ? context.borrowed_bytes() : 0;
  if (contexts_.size() == 1) bytes += held_frees.device_bytes();
  return bytes;
}

// Another context's window could not keep that memory from being released.
bool Session::may_hold_frees() const {
  return contexts_.size() == 1 && !selector.is_exhausted() && contexts_.begin()->second.recorder->is_open();
}

bool Session::can_spare(std::uint64_t bytes) {
  // Other processes cannot ask for it back.
  constexpr std::uint64_t kMostHeld = std::uint64_t{1} << 30;
  constexpr std::uint64_t kSpareForEach = 8;
  Context& only = contexts_.begin()->second;
  const CurrentContext current(driver, only.handle);
  return held_frees.device_bytes() + bytes <=
         std::min(kMostHeld, only.helpers.spare_device_bytes() / kSpareForEach);
}

void Session::release_held_frees() {
  if (held_frees.is_empty() || contexts_.empty() || has_open_window() || !program.capturing_streams.empty() ||
      !wait_idle(Patience::glance)) {
    return;
  }
  const CurrentContext current(driver, contexts_.begin()->first);
  for (auto& [name, kernels] : recorded.by_name)
    std::erase_if(kernels, [this](const auto& kernel) { return held_frees.holds(kernel.second); });
  held_frees.release();
}

void Session::own_up_to_withheld_memory() {
  if (!was_short_of_room_) return;
  std::uint64_t bytes = held_frees.device_bytes();
  for (const auto& [handle, context] : contexts_) bytes += context.recorder->store().held(Place::device);
  if (bytes > 0) report(wire::Notice{wire::NoticeKind::memory_withheld, "", bytes});
}

}  // namespace kprof::agent
