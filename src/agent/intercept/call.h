#pragma once

#include <cupti.h>

#include <map>
#include <string_view>

#include "agent/session/session.h"

namespace kprof::agent {

// A driver API call that the application is about to make.
struct Call {
  Session& session;
  const CUpti_CallbackData& data;
  bool per_thread;  // its null stream is the thread's own

  template <class Params>
  const Params& params() const {
    return *static_cast<const Params*>(data.functionParams);
  }

  CUstream explicit_stream(CUstream stream) const;
  // Nothing if the work is being captured into a graph, or has no context to run in.
  std::optional<Target> target(CUstream stream) const;
  // Null if the thread has none.
  Context* current_context() const;
};

// Handlers by function name, without the suffix that selects the per-thread default stream. A name
// that ends in * stands for those of its family that the agent does not know.
using Handler = std::function<After(const Call&)>;
using Handlers = std::map<std::string_view, Handler>;

// A handler that is given the call's parameters.
template <class Params, class Body>
Handler with(const Body& body) {
  return [body](const Call& call) -> After { return body(call, call.params<Params>()); };
}

// Runs `action` after the call, if that succeeded.
template <class Action>
After on_success(const Action& action) {
  return [action](CUresult result) {
    if (result == CUDA_SUCCESS) action();
  };
}

// For a call that may change anything: no window stays open across it.
After close_windows(const Call& call);

// Of registered host memory.
Address device_address_of(const Driver& driver, void* host);

void add_launch_handlers(Handlers& handlers);
void add_copy_handlers(Handlers& handlers);
void add_allocation_handlers(Handlers& handlers);
void add_free_handlers(Handlers& handlers);
void add_virtual_memory_handlers(Handlers& handlers);
void add_array_handlers(Handlers& handlers);
void add_graph_handlers(Handlers& handlers);
void add_state_handlers(Handlers& handlers);
// They tell apart modules that have kernels of one name, as those of a JIT compiler do.
void add_module_handlers(Handlers& handlers);

}  // namespace kprof::agent

// The entry of Handlers for a function, given a callable that takes the Call and the function's parameters.
#define KPROF_ON(function, ...) {#function, with<function##_params>(__VA_ARGS__)}
// The same, given an expression of `call` and `params`.
#define KPROF_DO(function, ...) \
  KPROF_ON(function, [=]([[maybe_unused]] const Call& call, const auto& params) { return __VA_ARGS__; })
