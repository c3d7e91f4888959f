#include "kernel_replay.h"

#include <cupti_range_profiler.h>
#include <fmt/format.h>

#include <utility>

#include "common/base/error.h"
#include "cupti_calls.h"

namespace kprof::baseline {

KernelReplay::KernelReplay(CUcontext context, const MetricSet& metrics, std::size_t launches)
    : profiler_(CUPTI_CALL_WITH(cuptiRangeProfilerEnable, CUpti_RangeProfiler_Enable, .ctx = context)
                    .pRangeProfilerObject) {
  // The spare range shows if CUPTI measured a launch that the caller did not see.
  const auto ranges = static_cast<std::uint32_t>(launches + 1);
  std::vector<const char*> names = metrics.c_names();
  counters_.resize(CUPTI_CALL_WITH(cuptiRangeProfilerGetCounterDataSize,
                                   CUpti_RangeProfiler_GetCounterDataSize, .pRangeProfilerObject = profiler_,
                                   .pMetricNames = names.data(), .numMetrics = names.size(),
                                   .maxNumOfRanges = ranges, .maxNumRangeTreeNodes = ranges)
                       .counterDataSize);
  CUPTI_CALL_WITH(cuptiRangeProfilerCounterDataImageInitialize,
                  CUpti_RangeProfiler_CounterDataImage_Initialize, .pRangeProfilerObject = profiler_,
                  .counterDataSize = counters_.size(), .pCounterData = counters_.data());
  CUPTI_CALL_WITH(cuptiRangeProfilerSetConfig, CUpti_RangeProfiler_SetConfig,
                  .pRangeProfilerObject = profiler_, .configSize = metrics.config().size(),
                  .pConfig = metrics.config().data(), .counterDataImageSize = counters_.size(),
                  .pCounterDataImage = counters_.data(), .range = CUPTI_AutoRange,
                  .replayMode = CUPTI_KernelReplay, .maxRangesPerPass = ranges, .numNestingLevels = 1,
                  .minNestingLevel = 1, .passIndex = 0, .targetNestingLevel = 1);
  CUPTI_CALL_WITH(cuptiRangeProfilerStart, CUpti_RangeProfiler_Start, .pRangeProfilerObject = profiler_);
}

void KernelReplay::stop() {
  if (!std::exchange(running_, false)) return;
  CUPTI_CALL_WITH(cuptiRangeProfilerStop, CUpti_RangeProfiler_Stop, .pRangeProfilerObject = profiler_);
}

Image KernelReplay::finish(std::size_t launches) {
  stop();
  const std::size_t dropped = CUPTI_CALL_WITH(cuptiRangeProfilerDecodeData, CUpti_RangeProfiler_DecodeData,
                                              .pRangeProfilerObject = profiler_)
                                  .numOfRangeDropped;
  const std::size_t ranges =
      CUPTI_CALL_WITH(cuptiRangeProfilerGetCounterDataInfo, CUpti_RangeProfiler_GetCounterDataInfo,
                      .pCounterDataImage = counters_.data(), .counterDataImageSize = counters_.size())
          .numTotalRanges;
  CUPTI_CALL_WITH(cuptiRangeProfilerDisable, CUpti_RangeProfiler_Disable, .pRangeProfilerObject = profiler_);
  if (ranges != launches || dropped > 0) {
    throw Fault(
        fmt::format("CUPTI gave {} ranges for {} launches, and dropped {}", ranges, launches, dropped));
  }
  return std::move(counters_);
}

}  // namespace kprof::baseline
