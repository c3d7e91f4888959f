#pragma once

#include <sys/types.h>

#include "collect/host/perf_rings.h"
#include "common/base/thread_state.h"

namespace kprof::host {

// What a thread that does not run is waiting in.
struct BlockedCall {
  // Which of the program's threads can end it.
  enum class Wakers { none, own_process, other_processes, any };
  ThreadState reason = ThreadState::other;
  Wakers wakers = Wakers::none;
  std::uint64_t deadline = UINT64_MAX;  // at which it ends by itself, if that is known
  std::optional<Registers> registers;   // the stack pointer and the instruction
};

// Nothing if the thread is ready to run again.
std::optional<BlockedCall> blocked_call_of(pid_t process, pid_t thread);

}  // namespace kprof::host
