#pragma once

#include <cuda.h>

#include <optional>
#include <string>

#include "common/base/error.h"
#include "common/base/shared_library.h"

// clang-format off
#define KPROF_DRIVER_FUNCTIONS(X) \
  X(cuArray3DGetDescriptor) \
  X(cuCtxGetDevice) \
  X(cuCtxPopCurrent) \
  X(cuCtxPushCurrent) \
  X(cuCtxRecordEvent) \
  X(cuCtxSynchronize) \
  X(cuDeviceGet) \
  X(cuDeviceGetAttribute) \
  X(cuDeviceGetCount) \
  X(cuDeviceGetName) \
  X(cuDeviceGetUuid_v2) \
  X(cuDevicePrimaryCtxRelease) \
  X(cuDevicePrimaryCtxRetain) \
  X(cuDeviceTotalMem) \
  X(cuEventCreate) \
  X(cuEventQuery) \
  X(cuEventRecord) \
  X(cuFuncGetAttribute) \
  X(cuFuncGetModule) \
  X(cuFuncGetName) \
  X(cuFuncGetParamInfo) \
  X(cuFuncLoad) \
  X(cuFuncSetAttribute) \
  X(cuGetErrorName) \
  X(cuGraphChildGraphNodeGetGraph) \
  X(cuGraphGetEdges_v2) \
  X(cuGraphGetNodes) \
  X(cuGraphKernelNodeGetAttribute) \
  X(cuGraphKernelNodeGetParams) \
  X(cuGraphLaunch) \
  X(cuGraphMemAllocNodeGetParams) \
  X(cuGraphMemFreeNodeGetParams) \
  X(cuGraphMemcpyNodeGetParams) \
  X(cuGraphMemsetNodeGetParams) \
  X(cuGraphNodeGetType) \
  X(cuGreenCtxGetDevResource) \
  X(cuGreenCtxStreamCreate) \
  X(cuInit) \
  X(cuKernelGetFunction) \
  X(cuKernelGetName) \
  X(cuKernelSetAttribute) \
  X(cuLaunchKernel) \
  X(cuLaunchKernelEx) \
  X(cuLibraryGetGlobal) \
  X(cuLibraryGetManaged) \
  X(cuMemAddressReserve) \
  X(cuMemAlloc) \
  X(cuMemCreate) \
  X(cuMemFree) \
  X(cuMemFreeAsync) \
  X(cuMemFreeHost) \
  X(cuMemGetAccess) \
  X(cuMemGetAddressRange) \
  X(cuMemGetAllocationGranularity) \
  X(cuMemGetAllocationPropertiesFromHandle) \
  X(cuMemGetInfo) \
  X(cuMemHostAlloc) \
  X(cuMemMap) \
  X(cuMemSetAccess) \
  X(cuMemcpy3DAsync) \
  X(cuMemcpyAsync) \
  X(cuMemcpyDtoDAsync) \
  X(cuMemcpyDtoHAsync) \
  X(cuMemcpyHtoDAsync) \
  X(cuMemsetD16Async) \
  X(cuMemsetD2D16Async) \
  X(cuMemsetD2D32Async) \
  X(cuMemsetD2D8Async) \
  X(cuMemsetD32Async) \
  X(cuMemsetD8Async) \
  X(cuModuleEnumerateFunctions) \
  X(cuModuleGetFunction) \
  X(cuModuleGetFunctionCount) \
  X(cuModuleGetGlobal) \
  X(cuModuleLoadData) \
  X(cuModuleUnload) \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor) \
  X(cuPointerGetAttributes) \
  X(cuStreamCreate) \
  X(cuStreamDestroy) \
  X(cuStreamGetAttribute) \
  X(cuStreamGetCtx) \
  X(cuStreamGetGreenCtx) \
  X(cuStreamGetId) \
  X(cuStreamIsCapturing) \
  X(cuStreamQuery) \
  X(cuStreamSynchronize)
// clang-format on

namespace kprof {

class DriverError : public Fault {
 public:
  DriverError(const std::string& what, CUresult result) : Fault(what), result_(result) {}
  CUresult result() const { return result_; }

 private:
  CUresult result_;
};

// The CUDA driver API, loaded at run time. Members have the names and types of cuda.h.
class Driver {
 public:
  static constexpr int kOldestVersion = 12080;

  // Nothing if the machine has no driver.
  static std::optional<SharedLibrary> find();
  // As cuDriverGetVersion: 13000.
  static int version_of(const SharedLibrary& library);
  static bool is_too_old(int version) { return version < kOldestVersion; }

  // Throws Fault if the driver is too old to have every function.
  explicit Driver(const SharedLibrary& library);

  std::string error_name(CUresult result) const;
  // Throws DriverError, which names the action and the error.
  void check(CUresult result, const char* action) const;

#define KPROF_DECLARE(name) decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
  KPROF_DRIVER_FUNCTIONS(KPROF_DECLARE)
#undef KPROF_DECLARE
};

// Makes a context current on this thread for a scope.
class CurrentContext {
 public:
  CurrentContext(const Driver& driver, CUcontext context);
  CurrentContext(CurrentContext&&) = delete;
  ~CurrentContext();

 private:
  const Driver& driver_;
};

}  // namespace kprof
