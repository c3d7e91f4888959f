// As libcuda.so.1, a driver of version $FAKE_DRIVER_VERSION whose cuInit returns $FAKE_INIT_RESULT.
// Under any other name, a library that does nothing.

#include <cstdlib>
#include <string>

#include "common/cuda/driver.h"

namespace {

int setting(const char* name) { return std::getenv(name) != nullptr ? std::stoi(std::getenv(name)) : 0; }

}  // namespace

#define EXPORTED_AS(name) __asm__(name) __attribute__((visibility("default")))

int driver_version(int* version) EXPORTED_AS("cuDriverGetVersion");
int driver_version(int* version) {
  *version = setting("FAKE_DRIVER_VERSION");
  return 0;
}

// Every other function exists, and answers as cuInit does.
#define DEFINE_FUNCTION(name)                       \
  int fake_##name() EXPORTED_AS(KPROF_QUOTE(name)); \
  int fake_##name() { return setting("FAKE_INIT_RESULT"); }
KPROF_DRIVER_FUNCTIONS(DEFINE_FUNCTION)
