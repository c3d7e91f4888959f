// CUPTI serves one client. These stand in front of the functions that a client starts with, so that the agent
// can make way. The agent itself finds CUPTI's functions with dlsym and does not come through here.

#include "agent/shim/cupti_watch.h"

#include <dlfcn.h>

#include <atomic>
#include <cstring>

#include "agent/shim/interpose.h"

namespace kprof::shim {
namespace {

constexpr int kCuptiNotInitialized = 15;

std::atomic<KprofShim::CuptiListener> listener = nullptr;

// Python loads libraries privately, where RTLD_NEXT does not look, and a process may hold several CUPTIs:
// the right one is that which the caller was linked with.
void* real_function(const char* name, const char* caller_path, void* own) {
  if (void* caller = caller_path != nullptr ? dlopen(caller_path, RTLD_LAZY | RTLD_NOLOAD) : nullptr) {
    void* function = dlsym(caller, name);
    dlclose(caller);
    if (function != nullptr && function != own) return function;
  }
  return dlsym(RTLD_NEXT, name);
}

template <class... Arguments>
int forward(const char* name, int (*own)(Arguments...), void* return_address, Arguments... arguments) {
  Dl_info caller{};
  dladdr(return_address, &caller);
  const bool from_cupti = caller.dli_fname != nullptr && std::strstr(caller.dli_fname, "libcupti") != nullptr;
  void* real = real_function(name, caller.dli_fname, reinterpret_cast<void*>(own));
  if (const auto before_use = listener.load(); before_use != nullptr && !from_cupti)
    real = before_use(name, real);
  return real != nullptr ? reinterpret_cast<decltype(own)>(real)(arguments...) : kCuptiNotInitialized;
}

}  // namespace

void watch_cupti(KprofShim::CuptiListener before_use) { listener = before_use; }

KPROF_EXPORT int cuptiSubscribe(void* subscriber, void* callback, void* data) {
  return forward(__func__, cuptiSubscribe, __builtin_return_address(0), subscriber, callback, data);
}

KPROF_EXPORT int cuptiSubscribe_v2(void* subscriber, void* callback, void* data, void* params) {
  return forward(__func__, cuptiSubscribe_v2, __builtin_return_address(0), subscriber, callback, data,
                 params);
}

KPROF_EXPORT int cuptiActivityRegisterCallbacks(void* requested, void* completed) {
  return forward(__func__, cuptiActivityRegisterCallbacks, __builtin_return_address(0), requested, completed);
}

// Another clock would misplace all later work in a trace.
KPROF_EXPORT int cuptiActivityRegisterTimestampCallback(void* clock) {
  return forward(__func__, cuptiActivityRegisterTimestampCallback, __builtin_return_address(0), clock);
}

}  // namespace kprof::shim
