#include "metric_set.h"

#include <cupti_activity.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>

#include <cmath>

#include "cupti_calls.h"

namespace kprof::baseline {
namespace {

const char* chip_of(CUcontext context) {
  std::uint32_t device = 0;
  CUPTI_CALL(cuptiGetDeviceId, context, &device);
  return CUPTI_CALL_WITH(cuptiDeviceGetChipName, CUpti_Device_GetChipName, .deviceIndex = device).pChipName;
}

Image available_counters(CUcontext context) {
  Image image(CUPTI_CALL_WITH(cuptiProfilerGetCounterAvailability, CUpti_Profiler_GetCounterAvailability,
                              .ctx = context)
                  .counterAvailabilityImageSize);
  CUPTI_CALL_WITH(cuptiProfilerGetCounterAvailability, CUpti_Profiler_GetCounterAvailability, .ctx = context,
                  .counterAvailabilityImageSize = image.size(), .pCounterAvailabilityImage = image.data());
  return image;
}

}  // namespace

MetricSet::MetricSet(CUcontext context, std::vector<std::string> names) : names_(std::move(names)) {
  CUPTI_CALL_WITH(cuptiProfilerInitialize, CUpti_Profiler_Initialize);
  availability_ = available_counters(context);
  host_ = CUPTI_CALL_WITH(cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize,
                          .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER, .pChipName = chip_of(context),
                          .pCounterAvailabilityImage = availability_.data())
              .pHostObject;
  std::vector<const char*> metrics = c_names();
  CUPTI_CALL_WITH(cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics,
                  .pHostObject = host_, .ppMetricNames = metrics.data(), .numMetrics = metrics.size());
  config_.resize(CUPTI_CALL_WITH(cuptiProfilerHostGetConfigImageSize, CUpti_Profiler_Host_GetConfigImageSize,
                                 .pHostObject = host_)
                     .configImageSize);
  CUPTI_CALL_WITH(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage, .pHostObject = host_,
                  .configImageSize = config_.size(), .pConfigImage = config_.data());
  passes_ = CUPTI_CALL_WITH(cuptiProfilerHostGetNumOfPasses, CUpti_Profiler_Host_GetNumOfPasses,
                            .configImageSize = config_.size(), .pConfigImage = config_.data())
                .numOfPasses;
}

std::vector<const char*> MetricSet::c_names() const {
  std::vector<const char*> pointers;
  pointers.reserve(names_.size());
  for (const std::string& name : names_) pointers.push_back(name.c_str());
  return pointers;
}

std::vector<double> MetricSet::evaluate(const Image& counters, std::size_t range) const {
  std::vector<const char*> metrics = c_names();
  std::vector<double> values(metrics.size(), std::nan(""));
  CUPTI_CALL_WITH(
      cuptiProfilerHostEvaluateToGpuValues, CUpti_Profiler_Host_EvaluateToGpuValues, .pHostObject = host_,
      .pCounterDataImage = counters.data(), .counterDataImageSize = counters.size(), .rangeIndex = range,
      .ppMetricNames = metrics.data(), .numMetrics = metrics.size(), .pMetricValues = values.data());
  return values;
}

}  // namespace kprof::baseline
