#pragma once

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_pcsampling.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_sass_metrics.h>
#include <cupti_target.h>
#include <cupti_version.h>

#include <cstdint>
#include <string>

#include "common/base/shared_library.h"
#include "common/cuda/struct_sizes.h"

// clang-format off
#define KPROF_CUPTI_FUNCTIONS(X) \
  X(cuptiActivityDisable) \
  X(cuptiActivityEnable) \
  X(cuptiActivityFlushAll) \
  X(cuptiActivityGetNextRecord) \
  X(cuptiActivityRegisterCallbacks) \
  X(cuptiDeviceGetChipName) \
  X(cuptiEnableCallback) \
  X(cuptiGetCallbackName) \
  X(cuptiGetContextId) \
  X(cuptiGetCubinCrc) \
  X(cuptiGetResultString) \
  X(cuptiGetStreamIdEx) \
  X(cuptiGetVersion) \
  X(cuptiPCSamplingDisable) \
  X(cuptiPCSamplingEnable) \
  X(cuptiPCSamplingGetData) \
  X(cuptiPCSamplingGetNumStallReasons) \
  X(cuptiPCSamplingGetStallReasons) \
  X(cuptiPCSamplingSetConfigurationAttribute) \
  X(cuptiPCSamplingStart) \
  X(cuptiPCSamplingStop) \
  X(cuptiProfilerDeviceSupported) \
  X(cuptiProfilerGetCounterAvailability) \
  X(cuptiProfilerInitialize) \
  X(cuptiRangeProfilerCounterDataImageInitialize) \
  X(cuptiRangeProfilerDecodeData) \
  X(cuptiRangeProfilerDisable) \
  X(cuptiRangeProfilerEnable) \
  X(cuptiRangeProfilerGetCounterDataSize) \
  X(cuptiRangeProfilerPopRange) \
  X(cuptiRangeProfilerPushRange) \
  X(cuptiRangeProfilerSetConfig) \
  X(cuptiRangeProfilerStart) \
  X(cuptiRangeProfilerStop) \
  X(cuptiSassMetricsDisable) \
  X(cuptiSassMetricsEnable) \
  X(cuptiSassMetricsFlushData) \
  X(cuptiSassMetricsGetDataProperties) \
  X(cuptiSassMetricsGetProperties) \
  X(cuptiSassMetricsSetConfig) \
  X(cuptiSassMetricsUnsetConfig) \
  X(cuptiSubscribe) \
  X(cuptiUnsubscribe)

// The Profiling API is deprecated, so a later CUPTI may lack it.
#define KPROF_PROFILING_API_FUNCTIONS(X) \
  X(cuptiProfilerBeginPass) \
  X(cuptiProfilerBeginSession) \
  X(cuptiProfilerCounterDataImageCalculateScratchBufferSize) \
  X(cuptiProfilerCounterDataImageCalculateSize) \
  X(cuptiProfilerCounterDataImageInitialize) \
  X(cuptiProfilerCounterDataImageInitializeScratchBuffer) \
  X(cuptiProfilerDisableProfiling) \
  X(cuptiProfilerEnableProfiling) \
  X(cuptiProfilerEndPass) \
  X(cuptiProfilerEndSession) \
  X(cuptiProfilerFlushCounterData) \
  X(cuptiProfilerPopRange) \
  X(cuptiProfilerPushRange) \
  X(cuptiProfilerSetConfig) \
  X(cuptiProfilerUnsetConfig)
// clang-format on

namespace kprof {

// The record of CUPTI 12.8. Later ones only add fields at its end.
using KernelRecord = CUpti_ActivityKernel9;

// The part of CUPTI that needs a GPU, loaded at run time. Members have the names and types of its headers.
class Cupti {
 public:
  // Throws Fault if the library lacks a function.
  explicit Cupti(const SharedLibrary& library);

  std::uint32_t version() const;
  std::string error_name(CUptiResult result) const;
  // Throws Fault, which names the action and the error.
  void check(CUptiResult result, const char* action) const;

#define KPROF_DECLARE(name) decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
  KPROF_CUPTI_FUNCTIONS(KPROF_DECLARE)
  KPROF_PROFILING_API_FUNCTIONS(KPROF_DECLARE)
#undef KPROF_DECLARE
  bool has_profiling_api = true;
};

}  // namespace kprof

// CUPTI's parameter structs begin with their size.
#define KPROF_SIZED(type, ...) \
  type { .structSize = type##_STRUCT_SIZE, __VA_ARGS__ }
