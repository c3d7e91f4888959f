#include "common/cuda/driver.h"

namespace kprof {

std::optional<SharedLibrary> Driver::find() { return SharedLibrary::open("libcuda.so.1"); }

int Driver::version_of(const SharedLibrary& library) {
  int version = 0;
  KPROF_FUNCTION(library, cuDriverGetVersion)(&version);
  return version;
}

Driver::Driver(const SharedLibrary& library) {
#define KPROF_LOAD(name) name = reinterpret_cast<decltype(name)>(library.require(KPROF_QUOTE(name)));
  KPROF_DRIVER_FUNCTIONS(KPROF_LOAD)
#undef KPROF_LOAD
}

std::string Driver::error_name(CUresult result) const {
  const char* name = nullptr;
  return cuGetErrorName(result, &name) == CUDA_SUCCESS ? name : "CUDA error " + std::to_string(result);
}

void Driver::check(CUresult result, const char* action) const {
  if (result != CUDA_SUCCESS) throw DriverError(error_name(result) + " while " + action, result);
}

CurrentContext::CurrentContext(const Driver& driver, CUcontext context) : driver_(driver) {
  driver_.check(driver_.cuCtxPushCurrent(context), "entering a context");
}

CurrentContext::~CurrentContext() {
  CUcontext popped = nullptr;
  driver_.cuCtxPopCurrent(&popped);
}

}  // namespace kprof
