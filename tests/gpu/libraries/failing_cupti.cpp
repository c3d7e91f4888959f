// Stands in for CUPTI through KPROF_CUPTI, and fails as FAILING_CUPTI says: denied, busy, busy_at_first,
// busy_sessions, end_pass, dropped_ranges or unknown_chip. It links the real library, where every other
// function is found.

#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include <cstdlib>
#include <string_view>

#include "common/base/shared_library.h"

#define CALL_REAL(function, parameters) real<decltype(function)>(#function)(parameters)
#define EXPORTED extern "C" __attribute__((visibility("default")))

namespace {

bool fails_with(std::string_view failure) {
  const char* chosen = std::getenv("FAILING_CUPTI");
  return chosen != nullptr && failure == chosen;
}

template <typename Function>
Function* real(const char* name) {
  const auto cupti = kprof::SharedLibrary::find_loaded("libcupti.so." + std::to_string(CUDA_VERSION / 1000));
  return reinterpret_cast<Function*>(cupti.value().require(name));
}

CUptiResult counter_access(int earlier_calls) {
  if (fails_with("busy_at_first") && earlier_calls < 5) return CUPTI_ERROR_HARDWARE_BUSY;
  if (fails_with("denied")) return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
  return fails_with("busy") ? CUPTI_ERROR_HARDWARE_BUSY : CUPTI_SUCCESS;
}

CUptiResult session_access() {
  static int calls = 0;
  return fails_with("busy_sessions") ? CUPTI_ERROR_HARDWARE_BUSY : counter_access(calls++);
}

}  // namespace

EXPORTED CUptiResult
cuptiProfilerGetCounterAvailability(CUpti_Profiler_GetCounterAvailability_Params* params) {
  static int calls = 0;
  const CUptiResult access = counter_access(calls++);
  return access != CUPTI_SUCCESS ? access : CALL_REAL(cuptiProfilerGetCounterAvailability, params);
}

EXPORTED CUptiResult cuptiProfilerBeginSession(CUpti_Profiler_BeginSession_Params* params) {
  const CUptiResult access = session_access();
  return access != CUPTI_SUCCESS ? access : CALL_REAL(cuptiProfilerBeginSession, params);
}

EXPORTED CUptiResult cuptiProfilerEndPass(CUpti_Profiler_EndPass_Params* params) {
  const CUptiResult result = CALL_REAL(cuptiProfilerEndPass, params);
  return fails_with("end_pass") ? CUPTI_ERROR_UNKNOWN : result;
}

EXPORTED CUptiResult cuptiProfilerFlushCounterData(CUpti_Profiler_FlushCounterData_Params* params) {
  const CUptiResult result = CALL_REAL(cuptiProfilerFlushCounterData, params);
  if (fails_with("dropped_ranges")) params->numRangesDropped = 1;
  return result;
}

EXPORTED CUptiResult cuptiRangeProfilerEnable(CUpti_RangeProfiler_Enable_Params* params) {
  const CUptiResult access = session_access();
  return access != CUPTI_SUCCESS ? access : CALL_REAL(cuptiRangeProfilerEnable, params);
}

EXPORTED CUptiResult cuptiRangeProfilerStop(CUpti_RangeProfiler_Stop_Params* params) {
  const CUptiResult result = CALL_REAL(cuptiRangeProfilerStop, params);
  return fails_with("end_pass") ? CUPTI_ERROR_UNKNOWN : result;
}

EXPORTED CUptiResult cuptiRangeProfilerDecodeData(CUpti_RangeProfiler_DecodeData_Params* params) {
  const CUptiResult result = CALL_REAL(cuptiRangeProfilerDecodeData, params);
  if (fails_with("dropped_ranges")) params->numOfRangeDropped = 1;
  return result;
}

EXPORTED CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params* params) {
  const CUptiResult result = CALL_REAL(cuptiDeviceGetChipName, params);
  if (fails_with("unknown_chip")) params->pChipName = "GZ100";
  return result;
}

EXPORTED CUptiResult cuptiProfilerDeviceSupported(CUpti_Profiler_DeviceSupported_Params* params) {
  const CUptiResult result = CALL_REAL(cuptiProfilerDeviceSupported, params);
  if (fails_with("unknown_chip")) {
    params->isSupported = CUPTI_PROFILER_CONFIGURATION_UNSUPPORTED;
    params->architecture = CUPTI_PROFILER_CONFIGURATION_UNSUPPORTED;
  }
  return result;
}
