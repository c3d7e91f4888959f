#pragma once

#include <type_traits>

#include "standin/driver/tap.h"

namespace standin {

// Ends the call that is being served, or faults the context if a stream throws it.
struct Failure {
  CUresult result;
};

inline void require(bool condition, CUresult otherwise = CUDA_ERROR_INVALID_VALUE) {
  if (!condition) throw Failure{otherwise};
}

// Serves one call of the driver API, between CUPTI's two callbacks.
CUresult serve(CUpti_CallbackId id, const char* name, const void* params, const std::function<void()>& body);
// The correlation id of the call that this thread is in.
std::uint32_t current_call();
// Null if the thread has none.
CUcontext current_context();
void announce(CUpti_CallbackId resource_event, CUcontext context, void* descriptor = nullptr);

template <class Params>
struct ApiCall {
  CUpti_CallbackId id;
  const char* name;
  Params params;

  CUresult operator->*(const std::function<void()>& body) const { return serve(id, name, &params, body); }
};

// For the functions that the agent never looks at.
struct QuietCall {
  CUresult operator->*(const std::function<void()>& body) const { return serve(0, "", nullptr, body); }
};

// What the driver makes of a parameter that a callback may have changed.
template <class Word>
Word as_read(Word before_callback, Word after) {
  return setting("REREADS_PARAMETERS", 1) != 0 ? after : before_callback;
}

}  // namespace standin

// The body of a driver function: `return TRACED(cuMemFree_v2, address) { ... };`
#define TRACED(name, ...) \
  standin::ApiCall<name##_params>{CUPTI_DRIVER_TRACE_CBID_##name, #name, {__VA_ARGS__}}->*[&]
#define TRACED_BARE(name) standin::ApiCall<int>{CUPTI_DRIVER_TRACE_CBID_##name, #name, 0}->*[&]
#define QUIET standin::QuietCall{}->*[&]
