#pragma once

// The HostEvents record: what the program's threads did on the CPU. kprof makes it itself, for all of the
// program's processes at once, on a connection of its own. Times are nanoseconds of CLOCK_MONOTONIC.

#include "common/base/thread_state.h"
#include "common/wire/events.h"
#include "common/wire/fields.h"

namespace kprof::wire {

// Both count from 1. 0 stands for none.
using HostThreadId = std::uint32_t;
using HostStackId = std::uint32_t;

// A stack is its innermost frame, and that frame's caller.
struct HostStack {
  static constexpr bool kFixedLayout = true;
  HostStackId caller = 0;
  NameId function = 0;
  NameId module = 0;  // none for Python
  NameId file = 0;
  std::uint32_t line = 0;
  bool operator==(const HostStack&) const = default;
};

// Sent as it starts, is renamed and ends.
struct HostThread {
  HostThreadId id = 0;
  std::int32_t pid = 0;
  std::int32_t tid = 0;
  std::int32_t parent_pid = 0;
  std::string name;
  std::uint64_t start = 0;
  std::uint64_t end = 0;  // 0 while it lives
  KPROF_FIELDS(id, pid, tid, parent_pid, name, start, end)
};

// A time in which a thread stayed in one state.
struct ThreadSpan {
  static constexpr bool kFixedLayout = true;
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  HostThreadId thread = 0;
  ThreadState state = ThreadState::running;
  std::uint32_t core = 0;
  HostStackId stack = 0;  // these three of a wait
  HostStackId python_stack = 0;
  HostThreadId waker = 0;
};

struct CpuSample {
  static constexpr bool kFixedLayout = true;
  std::uint64_t time = 0;
  std::uint64_t cpu_ns = 0;  // that it stands for
  HostThreadId thread = 0;
  HostStackId stack = 0;
};

struct LoadedLibrary {
  static constexpr bool kFixedLayout = true;
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  HostThreadId thread = 0;  // the first of its process
  NameId path = 0;
};

// Of all the machine's cores, by any program.
struct SystemUse {
  static constexpr bool kFixedLayout = true;
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t busy_ns = 0;
};

struct HostEvents {
  std::uint32_t cores = 0;
  bool sees_kernel = false;  // else time in the kernel gets no native samples
  std::string refusal;       // why nothing can be recorded
  std::uint64_t lost = 0;
  std::vector<std::string> names;  // these two continue the numbering
  std::vector<HostStack> stacks;
  std::vector<HostThread> threads;
  std::vector<ThreadSpan> spans;
  std::vector<CpuSample> samples;
  std::vector<CpuSample> python_samples;
  std::vector<LoadedLibrary> libraries;
  std::vector<SystemUse> system;
  KPROF_FIELDS(cores, sees_kernel, refusal, lost, names, stacks, threads, spans, samples, python_samples,
               libraries, system)

  std::size_t count() const { return stacks.size() + spans.size() + samples.size() + python_samples.size(); }
};

}  // namespace kprof::wire
