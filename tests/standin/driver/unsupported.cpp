// kprof requires all of its driver functions to exist. Those that the stand-in does not define refuse.

#include "common/cuda/driver.h"

#define REFUSE(name)                                                    \
  int refuse_##name() __asm__(KPROF_QUOTE(name)) __attribute__((weak)); \
  int refuse_##name() { return CUDA_ERROR_NOT_SUPPORTED; }
KPROF_DRIVER_FUNCTIONS(REFUSE)
