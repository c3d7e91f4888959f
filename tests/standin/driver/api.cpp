// Calls, contexts and the device: an imagined H100.

#include "standin/driver/api.h"

#include <cudaProfiler.h>
#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <vector>

#include "standin/driver/memory.h"
#include "standin/driver/streams.h"

struct CUctx_st {};

namespace standin {
namespace {

// Trivial, so that exit handlers can make calls.
struct ThreadState {
  std::array<CUcontext, 16> contexts;  // a stack; the first entry stays null
  std::size_t top;
  std::uint32_t call;
};
thread_local ThreadState thread_state{};
CUctx_st primary;
std::atomic<bool> started = false;

int attribute_of(CUdevice_attribute attribute) {
  static const auto& values = *new std::map<CUdevice_attribute, std::uint64_t>{
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 132},
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 1 << 16},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 32},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 65536},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 65536},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 49152},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 232448},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 233472},
      {CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, 1024},
      {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, has_concurrent_managed_access()},
      {CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, has_pageable_access()},
      {CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES, setting("HOST_PAGE_TABLES", 0)},
      {CU_DEVICE_ATTRIBUTE_MPS_ENABLED, setting("MPS", 0)},
      {CU_DEVICE_ATTRIBUTE_INTEGRATED, setting("INTEGRATED", 0)}};
  return values.contains(attribute) ? static_cast<int>(values.at(attribute)) : 0;
}

void inject() {
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  if (path == nullptr) return;
  void* library = dlopen(path, RTLD_NOW);
  require(library != nullptr, CUDA_ERROR_SHARED_OBJECT_INIT_FAILED);
  reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))();
}

}  // namespace

Tap& tap() {
  static Tap& only = *new Tap;
  return only;
}

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv((std::string("STANDIN_") + name).c_str());
  return text != nullptr ? std::stoull(text) : otherwise;
}

std::uint32_t current_call() { return thread_state.call; }

CUcontext current_context() { return thread_state.contexts.at(thread_state.top); }

CUresult serve(CUpti_CallbackId id, const char* name, const void* params, const std::function<void()>& body) {
  static std::atomic<std::uint32_t> calls = 0;
  CUresult result = CUDA_SUCCESS;
  CUpti_CallbackData data{.functionName = name,
                          .functionParams = params,
                          .functionReturnValue = &result,
                          .correlationId = ++calls};
  const auto tell = [&](CUpti_ApiCallbackSite site) {
    data.callbackSite = site;
    data.context = current_context();
    if (id != 0 && tap().callback) tap().callback(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  };
  tell(CUPTI_API_ENTER);
  thread_state.call = data.correlationId;
  try {
    body();
  } catch (const Failure& failure) {
    result = failure.result;
  }
  tell(CUPTI_API_EXIT);
  return result;
}

void announce(CUpti_CallbackId resource_event, CUcontext context, void* descriptor) {
  const CUpti_ResourceData data{.context = context, .resourceDescriptor = descriptor};
  if (tap().callback) tap().callback(CUPTI_CB_DOMAIN_RESOURCE, resource_event, &data);
}

}  // namespace standin

using namespace standin;

CUresult cuInit(unsigned /*flags*/) {
  return QUIET {
    if (!started.exchange(true)) inject();
  };
}

CUresult cuDriverGetVersion(int* version) {
  return QUIET { *version = static_cast<int>(setting("DRIVER_VERSION", CUDA_VERSION)); };
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  return QUIET {
    require(error == CUDA_ERROR_ILLEGAL_ADDRESS || error == CUDA_ERROR_INVALID_VALUE);
    *name = error == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS" : "CUDA_ERROR_INVALID_VALUE";
  };
}

CUresult cuDeviceGetCount(int* count) {
  return QUIET {
    require(started, CUDA_ERROR_NOT_INITIALIZED);
    *count = 1;
  };
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return QUIET { *device = ordinal; };
}

CUresult cuDeviceGetName(char* name, int size, CUdevice /*device*/) {
  return QUIET { std::strncpy(name, "Stand-in", size); };
}

// Each process has a GPU of its own, so that none waits for another's turn at the counters.
CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice /*device*/) {
  return QUIET {
    const std::array<std::uint64_t, 2> words{static_cast<std::uint64_t>(setting("IDENTITY", getpid()))};
    std::memcpy(uuid, words.data(), sizeof *uuid);
  };
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  return QUIET { *value = attribute_of(attribute); };
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return TRACED(cuDevicePrimaryCtxRetain, context, device) {
    *context = &primary;
    announce(CUPTI_CBID_RESOURCE_CONTEXT_CREATED, *context);
  };
}

// The one context ends with its first release.
CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return TRACED(cuDevicePrimaryCtxRelease_v2, device) {
    wait_for(all_work());
    announce(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, &primary);
    free_everything();
    if (tap().context_ended) tap().context_ended();
  };
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return QUIET { thread_state.contexts.at(++thread_state.top) = context; };
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return QUIET { *context = thread_state.contexts.at(thread_state.top--); };
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return QUIET { *device = 0; };
}

// No other GPU ever joins the group.
CUresult cuMulticastBindAddr(CUmemGenericAllocationHandle group, size_t offset, CUdeviceptr address,
                             size_t size, unsigned long long flags) {
  return TRACED(cuMulticastBindAddr, group, offset, address, size, flags){};
}

CUresult cuProfilerStart() { return TRACED_BARE(cuProfilerStart){}; }

CUresult cuProfilerStop() { return TRACED_BARE(cuProfilerStop){}; }
