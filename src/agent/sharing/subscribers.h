#pragma once

// CUPTI serves one subscriber. An agent that replays must hear every allocation, so it takes
// that place and passes the callbacks on to several. Thread-safe.

#include "common/cuda/cupti.h"

namespace kprof::agent {

enum class Seat : std::uint8_t { tracer, follower, guest };

// Call once, before the rest.
void share_callbacks(const Cupti& real);

// CUPTI's table, with functions to subscribe and enable callbacks that leave the other seats alone.
Cupti cupti_for(Seat seat);

// Counts this thread's callbacks.
std::uint64_t callbacks_heard();

// CUPTI's number for the latest call of the application's that any seat heard.
std::uint32_t latest_call();

// Above the id of any callback, in a later CUPTI too.
inline constexpr CUpti_CallbackId kCallbackIds = 2048;

}  // namespace kprof::agent
