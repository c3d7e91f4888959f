#pragma once

#include <array>

// The shim is a small preloaded library that sees what the agent cannot: a process ending without its exit
// handlers, and the application starting to use CUPTI. It does nothing until an agent attaches.

struct KprofShim {
  // Is given the function that the application is entering, and returns the one to call.
  using CuptiListener = void* (*)(const char* function, void* real);

  // Starts catching fatal signals.
  void (*attach)(CuptiListener before_cupti_use);
  // Blocks until the process is about to end by _exit or a signal, then calls `finish`. The end waits for
  // that, up to a minute or until another fatal signal.
  void (*serve_sudden_exit)(void (*finish)());
  // Bracket a thread's CUDA calls. A thread that is signalled in one may hold locks that `finish` needs, so
  // it stops only as it leaves.
  void (*enter_cuda)();
  void (*leave_cuda)();
  // Whether this thread is the one that waits for `finish`.
  bool (*holds_up)(int thread);
};

// The name of the shim's one KprofShim.
inline constexpr const char* kShimSymbol = "kprof_shim";

// The name of threads that are not the application's: the agent's, and those of NVIDIA's libraries.
inline constexpr const char* kAgentThreadName = "kprof-agent";
// How the last parts of their paths begin.
inline constexpr std::array kNvidiaLibraries{"/libcuda.so", "/libcupti.so", "/libnvperf_",
                                             "/libcheckpoint.so"};
