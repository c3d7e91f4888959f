#pragma once

// Lets a profiler of the application's own, such as torch.profiler, use CUPTI in turns with the agent. Its
// calls are redirected, so that it gets a seat beside the agent and can never end the agent's subscription.

#include "common/base/shared_library.h"

namespace kprof::agent {

// Each is told of a function that the guest is about to call.
struct GuestListener {
  void (*before_recording)(const char* function);
  void (*before_counting)(const char* function);
};

// Call once, after share_callbacks.
void expect_guest(const SharedLibrary& cupti, GuestListener listener);
// Redirects the libraries that have been loaded by now.
void admit_guests();
// What a guest is to call in place of `real`. Null if that belongs to another CUPTI than the agent's.
void* function_for_guest(const char* name, const void* real);

// These three do nothing where no guest is expected.
bool is_guest_recording();      // GPU work
bool has_guest_any_activity();  // for which it needs CUPTI's buffers
// Call before the agent records activities. The guest's clock and buffers come back as it starts again.
void displace_guest();

}  // namespace kprof::agent
