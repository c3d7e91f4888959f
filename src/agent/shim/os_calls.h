#pragma once

// A second preloaded library, for `kprof trace` alone, times the C library's blocking calls. It keeps them in
// a ring from the start of the process until the agent collects them.

#include <cstdint>

struct KprofOsCall {
  std::uint64_t start;  // nanoseconds of CLOCK_MONOTONIC
  std::uint64_t end;
  const char* name;
  void* caller;
  std::int32_t thread;
  std::uint32_t thread_scope;
  std::uint32_t process_scope;
};

struct KprofOsCalls {
  // Removes the oldest call, if there is one. For one thread at a time.
  bool (*take)(KprofOsCall* call);
  // How many calls have found the ring full since this was last asked.
  std::uint64_t (*take_dropped)();
  // What later calls of this thread, and of all threads, are tagged with.
  void (*set_scopes)(std::uint32_t thread_scope, std::uint32_t process_scope);
};

// The name of the library's one KprofOsCalls.
inline constexpr const char* kOsCallsSymbol = "kprof_os_calls";
