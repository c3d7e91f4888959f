// PC sampling and SASS metrics. A kernel's whole count goes to its first instruction.

#include <cupti_pcsampling.h>
#include <cupti_sass_metrics.h>

#include <csignal>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "standin/cupti/listeners.h"

namespace standin {
namespace {

struct Instruments {
  std::mutex mutex;
  bool enabled = false;     // PC sampling
  bool configured = false;  // SASS metrics
  bool watching = false;
  bool has_used_counters = false;
  // As CUPTI, it knows the code that first ran while it was enabled. It learns of earlier code once, if a
  // kernel runs under it before any use of counters.
  std::map<const std::string*, bool> knows_code;
  bool has_caught_up = false;
  std::vector<Finished> kernels;
};
Instruments& instruments = *new Instruments;

CUptiResult watch(bool on) {
  const std::lock_guard lock(instruments.mutex);
  instruments.watching = on;
  return CUPTI_SUCCESS;
}

std::vector<Finished> take_kernels() {
  const std::lock_guard lock(instruments.mutex);
  return std::exchange(instruments.kernels, {});
}

std::uint64_t crc_of(const Finished& kernel) {
  CUpti_GetCubinCrcParams params{CUpti_GetCubinCrcParamsSize, kernel.cubin->size(), kernel.cubin->data()};
  cuptiGetCubinCrc(&params);
  return params.cubinCrc;
}

}  // namespace

void inspect_code(const Finished& work) {
  const std::lock_guard lock(instruments.mutex);
  if (work.kernel == nullptr) return;
  instruments.knows_code.try_emplace(work.cubin, instruments.enabled);
  if (instruments.enabled && !instruments.has_used_counters &&
      !std::exchange(instruments.has_caught_up, true)) {
    for (auto& [cubin, is_known] : instruments.knows_code) is_known = true;
  }
  if (instruments.watching && !work.cubin->empty()) instruments.kernels.push_back(work);
}

}  // namespace standin

using namespace standin;

bool standin::is_pc_sampling_enabled() { return instruments.enabled; }

void standin::note_use_of_counters() {
  const std::lock_guard lock(instruments.mutex);
  instruments.has_used_counters = true;
}

CUptiResult cuptiPCSamplingEnable(CUpti_PCSamplingEnableParams* /*params*/) {
  return std::exchange(instruments.enabled, true) ? CUPTI_ERROR_INVALID_OPERATION : CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingDisable(CUpti_PCSamplingDisableParams* /*params*/) {
  return std::exchange(instruments.enabled, false) ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_OPERATION;
}

CUptiResult cuptiPCSamplingGetNumStallReasons(CUpti_PCSamplingGetNumStallReasonsParams* params) {
  *params->numStallReasons = 1;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingGetStallReasons(CUpti_PCSamplingGetStallReasonsParams* params) {
  std::strcpy(params->stallReasons[0], "smsp__pcsamp_warps_issue_stalled_wait");
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingSetConfigurationAttribute(CUpti_PCSamplingConfigurationInfoParams* /*params*/) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingStart(CUpti_PCSamplingStartParams* /*params*/) { return watch(true); }
CUptiResult cuptiPCSamplingStop(CUpti_PCSamplingStopParams* /*params*/) { return watch(false); }

// A thousand samples for each instruction, which is enough for one pass.
CUptiResult cuptiPCSamplingGetData(CUpti_PCSamplingGetDataParams* params) {
  auto& data = *static_cast<CUpti_PCSamplingData*>(params->pcSamplingData);
  data.totalNumPcs = 0;
  data.nonUsrKernelsTotalSamples = 0;
  for (const Finished& kernel : take_kernels()) {
    if (!instruments.knows_code.at(kernel.cubin)) {
      data.nonUsrKernelsTotalSamples += 1000 * kernel.tally.instructions;
      continue;
    }
    CUpti_PCSamplingPCData& record = data.pPcData[data.totalNumPcs++];
    record.cubinCrc = crc_of(kernel);
    record.functionName = const_cast<char*>(kernel.kernel);
    record.stallReasonCount = 1;
    record.stallReason[0] = {0, static_cast<std::uint32_t>(1000 * kernel.tally.instructions)};
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSassMetricsGetProperties(CUpti_SassMetrics_GetProperties_Params* params) {
  params->metric.metricId = std::strcmp(params->pMetricName, "smsp__sass_inst_executed") == 0 ? 1 : 2;
  return CUPTI_SUCCESS;
}

// As CUPTI 13.0, it crashes at exit if the config has outlived its context.
CUptiResult cuptiSassMetricsSetConfig(CUpti_SassMetricsSetConfig_Params* /*params*/) {
  instruments.configured = true;
  tap().context_ended = [] {
    if (instruments.configured) std::atexit([] { std::raise(SIGSEGV); });
  };
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSassMetricsUnsetConfig(CUpti_SassMetricsUnsetConfig_Params* /*params*/) {
  instruments.configured = false;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSassMetricsEnable(CUpti_SassMetricsEnable_Params* /*params*/) { return watch(true); }
CUptiResult cuptiSassMetricsDisable(CUpti_SassMetricsDisable_Params* /*params*/) { return watch(false); }

CUptiResult cuptiSassMetricsGetDataProperties(CUpti_SassMetricsGetDataProperties_Params* params) {
  const std::lock_guard lock(instruments.mutex);
  params->numOfPatchedInstructionRecords = instruments.kernels.size();
  params->numOfInstances = 1;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSassMetricsFlushData(CUpti_SassMetricsFlushData_Params* params) {
  CUpti_SassMetrics_Data* record = params->pMetricsData;
  for (const Finished& kernel : take_kernels()) {
    record->cubinCrc = crc_of(kernel);
    record->functionName = kernel.kernel;
    record->pInstanceValues[0] = {.metricId = 1, .value = kernel.tally.instructions};
    ++record;
  }
  return CUPTI_SUCCESS;
}
