// A third preloaded library. It shows the agent each vendor's library as libglvnd or OpenCL's loader opens
// it.

#include <cstdlib>
#include <cstring>

#include "agent/shim/interpose.h"

namespace {

using Lookup = void* (*)(void*, const char*);

#ifdef __x86_64__
constexpr const char* kFirstVersion = "GLIBC_2.2.5";
#else
constexpr const char* kFirstVersion = "GLIBC_2.17";
#endif

std::atomic<Lookup> real_dlsym = nullptr;

__attribute__((noinline)) void* find_in_vendor(void* vendor, const char* name) {
  void* found = real_dlsym.load()(vendor, name);
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  void* agent = found != nullptr && path != nullptr ? dlopen(path, RTLD_NOW) : nullptr;
  void* meet = agent != nullptr ? real_dlsym.load()(agent, "kprof_meet_vendor") : nullptr;
  if (meet == nullptr) return found;
  return reinterpret_cast<void* (*)(const char*, void*, const void*)>(meet)(name, found,
                                                                            __builtin_return_address(0));
}

// Each API's variable is set only if it is traced.
bool is_entry_of_vendor(const char* name) {
  if (std::strcmp(name, "clGetExtensionFunctionAddress") == 0) return std::getenv("KPROF_OPENCL") != nullptr;
  return (std::strcmp(name, "__egl_Main") == 0 || std::strcmp(name, "__glx_Main") == 0) &&
         std::getenv("KPROF_OPENGL") != nullptr;
}

}  // namespace

// It must end in a jump: both functions go by their return address.
KPROF_EXPORT void* dlsym(void* handle, const char* name) noexcept {
  if (real_dlsym == nullptr) real_dlsym = reinterpret_cast<Lookup>(dlvsym(RTLD_NEXT, "dlsym", kFirstVersion));
  const bool is_for_agent = handle != RTLD_NEXT && handle != RTLD_DEFAULT && is_entry_of_vendor(name);
  return (is_for_agent ? find_in_vendor : real_dlsym.load())(handle, name);
}
