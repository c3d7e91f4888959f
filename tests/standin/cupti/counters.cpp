// Counters, from the agent's collecting them to kprof's reading them. Configs are the real CUPTI's.

#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>
#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string_view>

#include "model/evaluate/optional_perfworks.h"
#include "standin/cupti/listeners.h"
#include "standin/cupti/sampling.h"
#include "standin/driver/streams.h"

namespace standin {
namespace {

struct Range {
  Tally tally;
  // CUPTI matches the ranges of different passes by how many kernels, measured or not, came before them.
  std::uint64_t kernels_before = 0;
  bool passes_agree = true;
};

// An image is this, followed by the ranges.
struct Header {
  std::size_t ranges = 0;
  std::size_t passes = 0;
  std::size_t room = 0;
  std::array<char, 232> padding;  // kprof takes anything smaller for damaged
};

Header& header_of(const std::uint8_t* image) {
  return *reinterpret_cast<Header*>(const_cast<std::uint8_t*>(image));
}
Range* ranges_of(const std::uint8_t* image) { return reinterpret_cast<Range*>(&header_of(image) + 1); }

enum class Stage : std::uint8_t { closed, begun, configured, in_pass, measuring };

struct Session {
  std::mutex mutex;
  Stage stage = Stage::closed;
  CUpti_Profiler_BeginSession_Params given{};
  std::size_t pass = 0;
  std::size_t passes = 0;
  std::vector<Range> ranges;  // of this pass
  std::uint64_t kernels = 0;
  bool is_pushed = false;
  std::uint64_t openings = 0;
  bool has_exited = false;
};
Session& session = *new Session;

// Calls out of order are refused, as CUPTI does.
template <class Action>
CUptiResult step(Stage from, Stage to, Action action) {
  // Work that was issued before this call belongs to the stage before it.
  if (from == Stage::in_pass) {
    for (const auto& mark : all_work()) mark.wait();
  }
  const std::lock_guard lock(session.mutex);
  if (session.stage != from) return CUPTI_ERROR_INVALID_OPERATION;
  session.stage = to;
  action();
  tap().serialize = to == Stage::measuring && session.given.range == CUPTI_AutoRange;
  return CUPTI_SUCCESS;
}

CUptiResult step(Stage from, Stage to) {
  return step(from, to, [] {});
}

void log_session(const char* event) {
  if (setting("LOGS_SESSIONS", 0) != 0) std::fprintf(stderr, "session %s\n", event);
}

void add_pass_to_image() {
  Header& header = header_of(session.given.pCounterDataImage);
  Range* known = ranges_of(session.given.pCounterDataImage);
  session.ranges.resize(std::min({session.ranges.size(), session.given.maxRangesPerPass, header.room}));
  if (header.passes++ == 0) header.ranges = std::ranges::copy(session.ranges, known).out - known;
  for (std::size_t index = 0; index < header.ranges; ++index) {
    known[index].passes_agree &=
        session.ranges.size() == header.ranges &&
        session.ranges[index].tally.blocks == known[index].tally.blocks &&
        session.ranges[index].tally.instructions == known[index].tally.instructions &&
        session.ranges[index].kernels_before == known[index].kernels_before;
  }
}

// A kernel that did not do the same in every pass has no values.
double value_of(std::string_view counter, const Range& range) {
  const auto has = [&](std::string_view part) { return counter.find(part) != std::string_view::npos; };
  const auto [blocks, instructions, host_reads, host_writes, preemptions, persisting_bytes, spares_sms] =
      range.tally;
  if (!range.passes_agree || setting("NO_VALUES", 0) != 0) return std::nan("");
  if (has("ctas_launched.min") && spares_sms) return 0;
  if (has("ctas_launched")) return static_cast<double>(blocks);
  if (has("evict_last")) return static_cast<double>(persisting_bytes);
  if (has("ctas_restored")) return static_cast<double>(preemptions);
  if (has("aperture_sysmem.")) return static_cast<double>(host_reads + host_writes);
  if (has("aperture_sysmem_op_read")) return static_cast<double>(host_reads);
  return has("aperture") ? 0 : static_cast<double>(instructions);
}

}  // namespace

void count_range(const Finished& work) {
  const std::lock_guard lock(session.mutex);
  const bool counts = work.kernel != nullptr ? session.stage >= Stage::in_pass
                                             : work.is_drivers_kernel && session.stage == Stage::measuring;
  if (!counts) return;
  if (session.is_pushed) {
    session.ranges.back().tally += work.tally;
  } else if (session.stage == Stage::measuring && session.given.range == CUPTI_AutoRange) {
    session.ranges.push_back({work.tally, session.kernels});
  }
  ++session.kernels;
}

}  // namespace standin

using namespace standin;

CUptiResult cuptiGetVersion(uint32_t* version) {
  const CUptiResult result =
      reinterpret_cast<decltype(&cuptiGetVersion)>(dlsym(RTLD_NEXT, __func__))(version);
  *version = setting("CUPTI_VERSION", *version);
  return result;
}

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params* /*params*/) {
  return static_cast<CUptiResult>(setting("COUNTER_ERROR", CUPTI_SUCCESS));
}

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params* params) {
  params->pChipName = "GH100";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerDeviceSupported(CUpti_Profiler_DeviceSupported_Params* params) {
  const auto level = static_cast<unsigned>(setting("SUPPORT_LEVEL", CUPTI_PROFILER_CONFIGURATION_SUPPORTED));
  std::memcpy(&params->isSupported, &level, sizeof level);
  params->architecture = CUPTI_PROFILER_CONFIGURATION_SUPPORTED;
  return CUPTI_SUCCESS;
}

// An empty image allows every counter.
CUptiResult cuptiProfilerGetCounterAvailability(CUpti_Profiler_GetCounterAvailability_Params* /*params*/) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerCounterDataImageCalculateSize(
    CUpti_Profiler_CounterDataImage_CalculateSize_Params* params) {
  params->counterDataImageSize = sizeof(Header) + (params->pOptions->maxNumRanges * sizeof(Range));
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerCounterDataImageInitialize(
    CUpti_Profiler_CounterDataImage_Initialize_Params* params) {
  if (params->pOptions != nullptr && params->pOptions->counterDataPrefixSize == 0)
    return CUPTI_ERROR_INVALID_PARAMETER;
  header_of(params->pCounterDataImage) = {.room = (params->counterDataImageSize - sizeof(Header)) /
                                                  sizeof(Range)};
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerCounterDataImageCalculateScratchBufferSize(
    CUpti_Profiler_CounterDataImage_CalculateScratchBufferSize_Params* /*params*/) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerCounterDataImageInitializeScratchBuffer(
    CUpti_Profiler_CounterDataImage_InitializeScratchBuffer_Params* /*params*/) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerBeginSession(CUpti_Profiler_BeginSession_Params* params) {
  note_use_of_counters();
  log_session("begin");
  if (session.openings++ == 0) std::atexit([] { session.has_exited = true; });
  if (session.openings <= setting("BUSY_OPENINGS", 0)) return CUPTI_ERROR_HARDWARE_BUSY;
  return step(Stage::closed, Stage::begun, [&] { session.given = *params; });
}

CUptiResult cuptiProfilerSetConfig(CUpti_Profiler_SetConfig_Params* params) {
  // Not by CUPTI's host API, which takes the loader's lock. The real function does not.
  NVPW_Config_GetNumPasses_V2_Params count{.structSize = NVPW_Config_GetNumPasses_V2_Params_STRUCT_SIZE,
                                           .pConfig = params->pConfig};
  if (NVPW_Config_GetNumPasses_V2(&count) != NVPA_STATUS_SUCCESS) return CUPTI_ERROR_INVALID_PARAMETER;
  return step(Stage::begun, Stage::configured, [&] {
    session.pass = params->passIndex;
    session.passes = count.numPasses;
  });
}

// As the Range Profiler of CUPTI 13.0, it crashes after an exit handler that its first use registered.
CUptiResult cuptiProfilerBeginPass(CUpti_Profiler_BeginPass_Params* /*params*/) {
  if (session.has_exited) std::raise(SIGSEGV);
  for (const auto& mark : all_work()) mark.wait();
  return step(Stage::configured, Stage::in_pass, [] {
    session.ranges.clear();
    session.kernels = 0;
  });
}

CUptiResult cuptiProfilerEnableProfiling(CUpti_Profiler_EnableProfiling_Params* /*params*/) {
  return step(Stage::in_pass, Stage::measuring);
}

CUptiResult cuptiProfilerPushRange(CUpti_Profiler_PushRange_Params* /*params*/) {
  return step(Stage::measuring, Stage::measuring, [] {
    session.ranges.emplace_back();
    session.is_pushed = true;
  });
}

CUptiResult cuptiProfilerPopRange(CUpti_Profiler_PopRange_Params* /*params*/) {
  for (const auto& mark : all_work()) mark.wait();
  return step(Stage::measuring, Stage::measuring, [] { session.is_pushed = false; });
}

CUptiResult cuptiProfilerDisableProfiling(CUpti_Profiler_DisableProfiling_Params* /*params*/) {
  return step(Stage::measuring, Stage::in_pass, [] { session.is_pushed = false; });
}

CUptiResult cuptiProfilerEndPass(CUpti_Profiler_EndPass_Params* params) {
  return step(Stage::in_pass, Stage::configured, [&] {
    session.pass = (session.pass + 1) % session.passes;
    params->allPassesSubmitted = session.pass == 0;
  });
}

CUptiResult cuptiProfilerFlushCounterData(CUpti_Profiler_FlushCounterData_Params* /*params*/) {
  return step(Stage::configured, Stage::configured, add_pass_to_image);
}

CUptiResult cuptiProfilerUnsetConfig(CUpti_Profiler_UnsetConfig_Params* /*params*/) {
  return step(Stage::configured, Stage::begun);
}

CUptiResult cuptiProfilerEndSession(CUpti_Profiler_EndSession_Params* /*params*/) {
  for (const auto& mark : all_work()) mark.wait();
  log_session("end");
  return step(Stage::begun, Stage::closed);
}

NVPA_Status NVPW_CUDA_CounterDataBuilder_Create(NVPW_CUDA_CounterDataBuilder_Create_Params* params) {
  if (setting("PROFILING_API", 1) == 0) return NVPA_STATUS_UNSUPPORTED_GPU;
  return reinterpret_cast<decltype(&NVPW_CUDA_CounterDataBuilder_Create)>(dlsym(RTLD_NEXT, __func__))(params);
}

NVPA_Status NVPW_CounterData_ExtractCounterDataPrefix(
    NVPW_CounterData_ExtractCounterDataPrefix_Params* params) {
  params->counterDataPrefixSize = sizeof(Header);
  return NVPA_STATUS_SUCCESS;
}

NVPA_Status NVPW_CounterData_GetNumRanges(NVPW_CounterData_GetNumRanges_Params* params) {
  params->numRanges = header_of(params->pCounterDataImage).ranges;
  return NVPA_STATUS_SUCCESS;
}

CUptiResult cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params* params) {
  for (std::size_t index = 0; index < params->numMetrics; ++index) {
    const std::string_view counter = params->ppMetricNames[index];
    const auto sampled = sampled_value(params->pCounterDataImage, params->rangeIndex, counter);
    params->pMetricValues[index] =
        sampled ? *sampled : value_of(counter, ranges_of(params->pCounterDataImage)[params->rangeIndex]);
  }
  return CUPTI_SUCCESS;
}
