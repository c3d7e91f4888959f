#pragma once

#include <dlfcn.h>

#include <atomic>

#define KPROF_EXPORT extern "C" __attribute__((visibility("default")))

namespace kprof::shim {

// The function that the shim's own of this name stands in front of.
template <class Function>
Function* next(std::atomic<Function*>& cached, const char* name) {
  if (cached == nullptr) cached = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
  return cached;
}

}  // namespace kprof::shim
