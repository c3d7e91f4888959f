#pragma once

#include <array>
#include <cstdint>

namespace kprof {

// Whether a thread ran, or why it did not. These numbers are in saved files.
enum class ThreadState : std::uint32_t {
  running,
  preempted,
  lock,
  gil,
  process,
  io,
  sleep,
  gpu,
  other,
  brief
};

inline constexpr std::array kThreadStateNames = {"Running", "Preempted", "Lock", "GIL",   "Process",
                                                 "I/O",     "Sleep",     "GPU",  "Other", "Brief"};

inline const char* name_of(ThreadState state) {
  return kThreadStateNames.at(static_cast<std::size_t>(state));
}

inline bool is_wait(ThreadState state) { return state > ThreadState::preempted; }

}  // namespace kprof
