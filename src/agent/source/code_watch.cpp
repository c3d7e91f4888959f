#include "agent/source/code_watch.h"

namespace kprof::agent {
namespace {

// From here on, once a kernel has run under an unconfigured sampler, it cannot be disabled.
constexpr std::uint32_t kNeedsConfig = 130100;
constexpr std::size_t kHardwareBufferBytes = std::size_t{64} << 20;

}  // namespace

CodeWatch::CodeWatch(const Cupti& cupti, CUcontext context) : cupti_(cupti), context_(context) {
  CUpti_PCSamplingEnableParams params{CUpti_PCSamplingEnableParamsSize, nullptr, context_};
  enabled_ = cupti_.cuptiPCSamplingEnable(&params) == CUPTI_SUCCESS;
  if (enabled_ && cupti_.version() >= kNeedsConfig) configure();
}

CodeWatch::~CodeWatch() {
  CUpti_PCSamplingDisableParams params{CUpti_PCSamplingDisableParamsSize, nullptr, context_};
  if (enabled_) cupti_.cuptiPCSamplingDisable(&params);
}

void CodeWatch::configure() {
  std::array<CUpti_PCSamplingConfigurationInfo, 3> settings{
      {{CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_ENABLE_START_STOP_CONTROL},
       {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_HARDWARE_BUFFER_SIZE},
       {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER}}};
  settings[0].attributeData.enableStartStopControlData = {1};
  settings[1].attributeData.hardwareBufferSizeData = {kHardwareBufferBytes};
  settings[2].attributeData.samplingDataBufferData = {&data_};
  CUpti_PCSamplingConfigurationInfoParams params{CUpti_PCSamplingConfigurationInfoParamsSize, nullptr,
                                                 context_, settings.size(), settings.data()};
  cupti_.cuptiPCSamplingSetConfigurationAttribute(&params);
}

}  // namespace kprof::agent
