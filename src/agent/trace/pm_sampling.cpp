#include "agent/trace/pm_sampling.h"

#include <cmath>
#include <thread>

#include "agent/origin/journal.h"
#include "common/base/mapped.h"
#include "common/cuda/cupti.h"

// Calls a function with the given fields of its parameter block, which it returns.
#define KPROF_CALL(library, function, block, ...)                          \
  [&](auto params) {                                                       \
    static const auto call = KPROF_FUNCTION(library, function);            \
    if (const CUptiResult result = call(&params); result != CUPTI_SUCCESS) \
      throw CannotSample(#function, result);                               \
    return params;                                                         \
  }(KPROF_SIZED(block##_Params, __VA_ARGS__))

namespace kprof::agent {
namespace {

// A sample takes up to 20 kB of the hardware's buffer and 27 kB of the image.
constexpr std::size_t kHardwareBytes = std::size_t{256} << 20;
constexpr std::uint32_t kSamplesInImage = 2560;
// The clock sags within a kernel that draws much power, so each kernel needs capacities of its own.
constexpr std::size_t kSamplesPerCapacity = 4;
// Near the interval, at the clocks of the chips that sample by cycles.
constexpr std::uint64_t kIntervalCycles = 6000;

const char* text_of(const std::string& name) { return name.c_str(); }

bool samples_by_cycles(const wire::Device& device) {
  return std::pair(device.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                   device.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)) <= std::pair(8, 0);
}

}  // namespace

std::string PmSampling::chip_of(const SharedLibrary& cupti, int device) {
  KPROF_CALL(cupti, cuptiProfilerInitialize, CUpti_Profiler_Initialize);
  return KPROF_CALL(cupti, cuptiDeviceGetChipName, CUpti_Device_GetChipName,
                    .deviceIndex = static_cast<std::size_t>(device))
      .pChipName;
}

PmSampling::PmSampling(const SharedLibrary& cupti, const wire::Device& device, const wire::SamplingPlan& plan)
    : cupti_(cupti), device_(device.ordinal), config_(plan.config) {
  for (std::size_t place = 0; place < std::min(plan.counters.size(), sampled::kNames.size()); ++place) {
    if (plan.counters[place].empty()) continue;
    places_.push_back(place);
    counters_.push_back(plan.counters[place]);
    capacities_.push_back(plan.counters[place] + sampled::kCapacitySuffix);
  }
  try {
    open(device);
  } catch (const Fault&) {
    close();
    throw;
  }
}

PmSampling::~PmSampling() { close(); }

void PmSampling::open(const wire::Device& device) {
  sampler_ = KPROF_CALL(cupti_, cuptiPmSamplingEnable, CUpti_PmSampling_Enable, .deviceIndex = device_)
                 .pPmSamplingObject;
  const bool by_cycles = samples_by_cycles(device);
  KPROF_CALL(cupti_, cuptiPmSamplingSetConfig, CUpti_PmSampling_SetConfig, .pPmSamplingObject = sampler_,
             .configSize = config_.size(), .pConfig = config_.data(), .hardwareBufferSize = kHardwareBytes,
             .samplingInterval = by_cycles ? kIntervalCycles : kInterval.count(),
             .triggerMode = by_cycles ? CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL
                                      : CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL);
  names_ = mapped(counters_, text_of);
  for (const std::string& name : capacities_) names_.push_back(name.c_str());
  image_.resize(KPROF_CALL(cupti_, cuptiPmSamplingGetCounterDataSize, CUpti_PmSampling_GetCounterDataSize,
                           .pPmSamplingObject = sampler_, .pMetricNames = names_.data(),
                           .numMetrics = names_.size(), .maxSamples = kSamplesInImage)
                    .counterDataSize);
  host_ = KPROF_CALL(cupti_, cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize,
                     .profilerType = CUPTI_PROFILER_TYPE_PM_SAMPLING, .pChipName = device.chip.c_str())
              .pHostObject;
  clear_image();
}

void PmSampling::close() try {
  if (sampler_ != nullptr)
    KPROF_CALL(cupti_, cuptiPmSamplingDisable, CUpti_PmSampling_Disable, .pPmSamplingObject = sampler_);
  if (host_ != nullptr)
    KPROF_CALL(cupti_, cuptiProfilerHostDeinitialize, CUpti_Profiler_Host_Deinitialize, .pHostObject = host_);
} catch (const Fault&) {  // NOLINT(bugprone-empty-catch): the driver frees them as the process ends
}

wire::Events PmSampling::burst(std::chrono::nanoseconds length) {
  KPROF_CALL(cupti_, cuptiPmSamplingStart, CUpti_PmSampling_Start, .pPmSamplingObject = sampler_);
  const std::uint64_t began = now();
  std::this_thread::sleep_for(length);
  const std::uint64_t expected = (now() - began) / kInterval.count();
  KPROF_CALL(cupti_, cuptiPmSamplingStop, CUpti_PmSampling_Stop, .pPmSamplingObject = sampler_);
  wire::Events events;
  try {
    while (decode(events)) clear_image();
  } catch (const CannotSample& failure) {
    // The thread overslept, and the hardware's buffer filled.
    if (failure.result != CUPTI_ERROR_OUT_OF_MEMORY) throw;
    events.lost_samples = expected - std::min<std::uint64_t>(expected, events.samples.size());
  }
  // This takes as long as three bursts, so it is not left until the next one is due.
  clear_image();
  return events;
}

void PmSampling::clear_image() {
  KPROF_CALL(cupti_, cuptiPmSamplingCounterDataImageInitialize, CUpti_PmSampling_CounterDataImage_Initialize,
             .pPmSamplingObject = sampler_, .counterDataSize = image_.size(), .pCounterData = image_.data());
}

bool PmSampling::decode(wire::Events& events) {
  const auto decoded = KPROF_CALL(cupti_, cuptiPmSamplingDecodeData, CUpti_PmSampling_DecodeData,
                                  .pPmSamplingObject = sampler_, .pCounterDataImage = image_.data(),
                                  .counterDataImageSize = image_.size());
  const std::size_t count =
      KPROF_CALL(cupti_, cuptiPmSamplingGetCounterDataInfo, CUpti_PmSampling_GetCounterDataInfo,
                 .pCounterDataImage = image_.data(), .counterDataImageSize = image_.size())
          .numCompletedSamples;
  // An image's first sample spans all earlier time.
  for (std::size_t index = 1; index < count; ++index) {
    const auto times = KPROF_CALL(cupti_, cuptiPmSamplingCounterDataGetSampleInfo,
                                  CUpti_PmSampling_CounterData_GetSampleInfo, .pPmSamplingObject = sampler_,
                                  .pCounterDataImage = image_.data(), .counterDataImageSize = image_.size(),
                                  .sampleIndex = index);
    if (times.endTimestamp <= times.startTimestamp) continue;
    const wire::Sample blank{.start = times.startTimestamp, .end = times.endTimestamp, .device = device_};
    events.samples.push_back(evaluate(index, blank, counters_));
    if (index % kSamplesPerCapacity == 1) events.capacities.push_back(evaluate(index, blank, capacities_));
  }
  if (decoded.overflow != 0) throw CannotSample("cuptiPmSamplingDecodeData", CUPTI_ERROR_OUT_OF_MEMORY);
  return count > 0 && decoded.decodeStopReason != CUPTI_PM_SAMPLING_DECODE_STOP_REASON_END_OF_RECORDS;
}

wire::Sample PmSampling::evaluate(std::size_t index, wire::Sample sample,
                                  const std::vector<std::string>& names) const {
  std::vector<const char*> texts = mapped(names, text_of);
  sampled::Counts values{};
  KPROF_CALL(cupti_, cuptiProfilerHostEvaluateToGpuValues, CUpti_Profiler_Host_EvaluateToGpuValues,
             .pHostObject = host_, .pCounterDataImage = image_.data(), .counterDataImageSize = image_.size(),
             .rangeIndex = index, .ppMetricNames = texts.data(), .numMetrics = texts.size(),
             .pMetricValues = values.data());
  sample.counts.fill(NAN);
  for (std::size_t at = 0; at < places_.size(); ++at)
    sample.counts[places_[at]] = static_cast<float>(values[at]);
  return sample;
}

}  // namespace kprof::agent
