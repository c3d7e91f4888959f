// Counters that are sampled in time. In each nanosecond of a kernel, every one counts the kernel's blocks,
// and could count a hundred.

#include "standin/cupti/sampling.h"

#include <cupti_pmsampling.h>

#include <algorithm>
#include <mutex>
#include <string_view>
#include <vector>

#include "standin/cupti/listeners.h"

namespace standin {
namespace {

constexpr std::uint64_t kRunning = UINT64_MAX;
constexpr double kCapacity = 100;

struct Sample {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t count = 0;
};

// An image is this, followed by the samples.
struct Header {
  std::size_t mark = SIZE_MAX;  // where an image of ranges has their number
  std::size_t samples = 0;
};

Header& header_of(const std::uint8_t* image) {
  return *reinterpret_cast<Header*>(const_cast<std::uint8_t*>(image));
}
Sample* samples_of(const std::uint8_t* image) { return reinterpret_cast<Sample*>(&header_of(image) + 1); }

enum class Stage : std::uint8_t { disabled, enabled, configured, sampling };

struct Sampler {
  std::mutex mutex;
  Stage stage = Stage::disabled;
  std::uint64_t interval = 0;
  std::uint64_t from = 0;  // what is left to decode
  std::uint64_t to = 0;
  bool overflowed = false;
  std::vector<Finished> kernels;
};
Sampler& sampler = *new Sampler;

// Calls out of order are refused, as CUPTI does.
template <class Action>
CUptiResult step(Stage from, Stage to, Action action) {
  const std::lock_guard lock(sampler.mutex);
  if (sampler.stage != from) return CUPTI_ERROR_INVALID_OPERATION;
  sampler.stage = to;
  action();
  return CUPTI_SUCCESS;
}

Sample take(std::uint64_t start, std::uint64_t end) {
  Sample sample{start, end};
  for (const Finished& kernel : sampler.kernels) {
    if (kernel.start < end && start < kernel.end)
      sample.count += kernel.tally.blocks * (std::min(end, kernel.end) - std::max(start, kernel.start));
  }
  return sample;
}

void decode(CUpti_PmSampling_DecodeData_Params& params) {
  const std::size_t room = (params.counterDataImageSize - sizeof(Header)) / sizeof(Sample);
  std::size_t& count = header_of(params.pCounterDataImage).samples;
  Sample* samples = samples_of(params.pCounterDataImage);
  // An image's first sample spans all earlier time.
  if (count == 0) samples[count++] = {0, sampler.from, sampler.from};
  for (; count < room && sampler.from + sampler.interval <= sampler.to; sampler.from += sampler.interval)
    samples[count++] = take(sampler.from, sampler.from + sampler.interval);
  params.decodeStopReason = count == room ? CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL
                                          : CUPTI_PM_SAMPLING_DECODE_STOP_REASON_END_OF_RECORDS;
  params.overflow = sampler.overflowed ? 1 : 0;
}

}  // namespace

void begin_sampled(const Finished& kernel) {
  const std::lock_guard lock(sampler.mutex);
  if (sampler.stage != Stage::disabled) sampler.kernels.emplace_back(kernel).end = kRunning;
}

void end_sampled(const Finished& work) {
  const std::lock_guard lock(sampler.mutex);
  for (Finished& kernel : sampler.kernels) {
    if (kernel.stream == work.stream && kernel.end == kRunning) kernel.end = work.end;
  }
}

std::optional<double> sampled_value(const std::uint8_t* image, std::size_t index, std::string_view counter) {
  if (header_of(image).mark != Header().mark) return std::nullopt;
  const auto [start, end, count] = samples_of(image)[index];
  return counter.ends_with(".peak_sustained_elapsed") ? kCapacity * static_cast<double>(end - start)
                                                      : static_cast<double>(count);
}

}  // namespace standin

using namespace standin;

CUptiResult cuptiPmSamplingEnable(CUpti_PmSampling_Enable_Params* params) {
  params->pPmSamplingObject = reinterpret_cast<CUpti_PmSampling_Object*>(&sampler);
  return step(Stage::disabled, Stage::enabled, [] {});
}

CUptiResult cuptiPmSamplingDisable(CUpti_PmSampling_Disable_Params* /*params*/) {
  return step(Stage::configured, Stage::disabled, [] {});
}

CUptiResult cuptiPmSamplingSetConfig(CUpti_PmSampling_SetConfig_Params* params) {
  return step(Stage::enabled, Stage::configured, [&] { sampler.interval = params->samplingInterval; });
}

CUptiResult cuptiPmSamplingGetCounterDataSize(CUpti_PmSampling_GetCounterDataSize_Params* params) {
  params->counterDataSize =
      sizeof(Header) + (setting("SAMPLES_IN_IMAGE", params->maxSamples) * sizeof(Sample));
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingCounterDataImageInitialize(
    CUpti_PmSampling_CounterDataImage_Initialize_Params* params) {
  header_of(params->pCounterData) = {};
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingStart(CUpti_PmSampling_Start_Params* /*params*/) {
  return step(Stage::configured, Stage::sampling, [] {
    sampler.from = now();
    std::erase_if(sampler.kernels, [](const Finished& kernel) { return kernel.end < sampler.from; });
  });
}

CUptiResult cuptiPmSamplingStop(CUpti_PmSampling_Stop_Params* /*params*/) {
  return step(Stage::sampling, Stage::configured, [] {
    const std::uint64_t full = sampler.from + (setting("SAMPLES_IN_BUFFER", UINT32_MAX) * sampler.interval);
    sampler.to = std::min(now(), full);
    sampler.overflowed = sampler.to == full;
  });
}

CUptiResult cuptiPmSamplingDecodeData(CUpti_PmSampling_DecodeData_Params* params) {
  return step(Stage::configured, Stage::configured, [&] { decode(*params); });
}

CUptiResult cuptiPmSamplingGetCounterDataInfo(CUpti_PmSampling_GetCounterDataInfo_Params* params) {
  params->numCompletedSamples = header_of(params->pCounterDataImage).samples;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingCounterDataGetSampleInfo(
    CUpti_PmSampling_CounterData_GetSampleInfo_Params* params) {
  const Sample& sample = samples_of(params->pCounterDataImage)[params->sampleIndex];
  params->startTimestamp = sample.start;
  params->endTimestamp = sample.end;
  return CUPTI_SUCCESS;
}
