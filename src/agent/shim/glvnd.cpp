// A third preloaded library, for --trace opengl. It shows the agent each vendor's library as libglvnd opens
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

__attribute__((noinline)) void* find_vendor_main(void* vendor, const char* name) {
  void* found = real_dlsym.load()(vendor, name);
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  void* agent = found != nullptr && path != nullptr ? dlopen(path, RTLD_NOW) : nullptr;
  void* wrap = agent != nullptr ? real_dlsym.load()(agent, "kprof_wrap_gl_vendor") : nullptr;
  if (wrap == nullptr) return found;
  return reinterpret_cast<void* (*)(void*, int)>(wrap)(found, std::strcmp(name, "__egl_Main") == 0 ? 1 : 0);
}

}  // namespace

// It must end in a jump: the real one finds RTLD_NEXT by its return address.
KPROF_EXPORT void* dlsym(void* handle, const char* name) noexcept {
  if (real_dlsym == nullptr) real_dlsym = reinterpret_cast<Lookup>(dlvsym(RTLD_NEXT, "dlsym", kFirstVersion));
  const bool is_vendor_main = handle != RTLD_NEXT && handle != RTLD_DEFAULT &&
                              (std::strcmp(name, "__egl_Main") == 0 || std::strcmp(name, "__glx_Main") == 0);
  return (is_vendor_main ? find_vendor_main : real_dlsym.load())(handle, name);
}
