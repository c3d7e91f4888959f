// Preloaded for a checked build. CUPTI opens Perfworks with RTLD_DEEPBIND, which AddressSanitizer refuses.

#include <dlfcn.h>

extern "C" void* dlopen(const char* file, int mode) {
  static const auto next = reinterpret_cast<decltype(&dlopen)>(dlsym(RTLD_NEXT, "dlopen"));
  return next(file, mode & ~RTLD_DEEPBIND);
}
