// As libnvidia-ml.so.1, says that $STANDIN_PROCESSES processes use the GPU.

#include <cstdio>

#include "standin/driver/tap.h"

extern "C" int nvmlInit_v2() { return 0; }

extern "C" int nvmlDeviceGetHandleByUUID(const char* uuid, void** /*device*/) {
  int length = 0;
  std::sscanf(uuid, "GPU-%*8[0-9a-f]-%*4[0-9a-f]-%*4[0-9a-f]-%*4[0-9a-f]-%*12[0-9a-f]%n", &length);
  return length == 40 ? 0 : 1;
}

extern "C" int nvmlDeviceGetComputeRunningProcesses_v3(void* /*device*/, unsigned* count, void* /*list*/) {
  constexpr int kInsufficientSize = 7;
  *count = standin::setting("PROCESSES", 1);
  return kInsufficientSize;
}
