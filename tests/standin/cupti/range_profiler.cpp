// The Range Profiler API, on the session of counters.cpp. A pass cannot pause.

#include <cupti_range_profiler.h>

#include <initializer_list>

namespace {

struct Object {
  bool is_configured = false;
};

Object& object_of(CUpti_RangeProfiler_Object* handle) { return *reinterpret_cast<Object*>(handle); }

CUptiResult first_failure(std::initializer_list<CUptiResult> results) {
  for (const CUptiResult result : results) {
    if (result != CUPTI_SUCCESS) return result;
  }
  return CUPTI_SUCCESS;
}

}  // namespace

CUptiResult cuptiRangeProfilerEnable(CUpti_RangeProfiler_Enable_Params* params) {
  params->pRangeProfilerObject = reinterpret_cast<CUpti_RangeProfiler_Object*>(new Object);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerDisable(CUpti_RangeProfiler_Disable_Params* params) {
  const Object* object = &object_of(params->pRangeProfilerObject);
  const bool is_configured = object->is_configured;
  delete object;
  return is_configured ? first_failure({cuptiProfilerUnsetConfig(nullptr), cuptiProfilerEndSession(nullptr)})
                       : CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerGetCounterDataSize(CUpti_RangeProfiler_GetCounterDataSize_Params* params) {
  if (params->numMetrics == 0) return CUPTI_ERROR_INVALID_PARAMETER;
  const CUpti_Profiler_CounterDataImageOptions options{.maxNumRanges = params->maxNumRangeTreeNodes};
  CUpti_Profiler_CounterDataImage_CalculateSize_Params size{.pOptions = &options};
  cuptiProfilerCounterDataImageCalculateSize(&size);
  params->counterDataSize = size.counterDataImageSize;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerCounterDataImageInitialize(
    CUpti_RangeProfiler_CounterDataImage_Initialize_Params* params) {
  CUpti_Profiler_CounterDataImage_Initialize_Params image{.counterDataImageSize = params->counterDataSize,
                                                          .pCounterDataImage = params->pCounterData};
  return cuptiProfilerCounterDataImageInitialize(&image);
}

CUptiResult cuptiRangeProfilerSetConfig(CUpti_RangeProfiler_SetConfig_Params* params) {
  CUpti_Profiler_BeginSession_Params session{.pCounterDataImage = params->pCounterDataImage,
                                             .range = params->range,
                                             .maxRangesPerPass = params->maxRangesPerPass};
  CUpti_Profiler_SetConfig_Params config{
      .pConfig = params->pConfig, .configSize = params->configSize, .passIndex = params->passIndex};
  object_of(params->pRangeProfilerObject).is_configured = true;
  return first_failure({cuptiProfilerBeginSession(&session), cuptiProfilerSetConfig(&config)});
}

CUptiResult cuptiRangeProfilerStart(CUpti_RangeProfiler_Start_Params* /*params*/) {
  return first_failure({cuptiProfilerBeginPass(nullptr), cuptiProfilerEnableProfiling(nullptr)});
}

CUptiResult cuptiRangeProfilerStop(CUpti_RangeProfiler_Stop_Params* params) {
  CUpti_Profiler_EndPass_Params end{};
  const CUptiResult result =
      first_failure({cuptiProfilerDisableProfiling(nullptr), cuptiProfilerEndPass(&end)});
  params->isAllPassSubmitted = end.allPassesSubmitted;
  return result;
}

CUptiResult cuptiRangeProfilerPushRange(CUpti_RangeProfiler_PushRange_Params* /*params*/) {
  return cuptiProfilerPushRange(nullptr);
}

CUptiResult cuptiRangeProfilerPopRange(CUpti_RangeProfiler_PopRange_Params* /*params*/) {
  return cuptiProfilerPopRange(nullptr);
}

CUptiResult cuptiRangeProfilerDecodeData(CUpti_RangeProfiler_DecodeData_Params* /*params*/) {
  return cuptiProfilerFlushCounterData(nullptr);
}
