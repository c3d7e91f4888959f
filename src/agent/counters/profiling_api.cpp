#include "agent/counters/counter_api.h"
#include "common/base/error.h"

namespace kprof::agent {
namespace {

// Automatic ranges are named by their number.
constexpr std::uint32_t kLongestRangeName = 64;
constexpr const char* kMakingImage = "creating a counter image";

CUpti_Profiler_CounterDataImageOptions options_for(const wire::CounterConfig& config, std::uint32_t ranges) {
  return KPROF_SIZED(CUpti_Profiler_CounterDataImageOptions, .pCounterDataPrefix = config.data_prefix.data(),
                     .counterDataPrefixSize = config.data_prefix.size(), .maxNumRanges = ranges,
                     .maxNumRangeTreeNodes = ranges, .maxRangeNameLength = kLongestRangeName);
}

std::size_t size_of_image(const CounterTools& tools, const wire::CounterConfig& config,
                          std::uint32_t ranges) {
  const auto options = options_for(config, ranges);
  return tools
      .call(tools.cupti.cuptiProfilerCounterDataImageCalculateSize,
            KPROF_SIZED(CUpti_Profiler_CounterDataImage_CalculateSize_Params,
                        .sizeofCounterDataImageOptions = options.structSize, .pOptions = &options),
            kMakingImage)
      .counterDataImageSize;
}

class Session : public CounterSession {
 public:
  using CounterSession::CounterSession;

  ~Session() override {
    const auto timer = tools().phases.time(Phases::open_counters);
    const auto undo = [&](Stage stage, auto function, auto params) {
      if (stage_ >= stage) function(&params);
    };
    undo(Stage::measuring, cupti_.cuptiProfilerDisableProfiling,
         KPROF_SIZED(CUpti_Profiler_DisableProfiling_Params, .ctx = context_));
    undo(Stage::in_pass, cupti_.cuptiProfilerEndPass,
         KPROF_SIZED(CUpti_Profiler_EndPass_Params, .ctx = context_));
    undo(Stage::configured, cupti_.cuptiProfilerUnsetConfig,
         KPROF_SIZED(CUpti_Profiler_UnsetConfig_Params, .ctx = context_));
    undo(Stage::begun, cupti_.cuptiProfilerEndSession,
         KPROF_SIZED(CUpti_Profiler_EndSession_Params, .ctx = context_));
  }

  void begin_pass() override {
    const auto timer = tools().phases.time(Phases::switch_pass);
    tools().call(cupti_.cuptiProfilerBeginPass, KPROF_SIZED(CUpti_Profiler_BeginPass_Params, .ctx = context_),
                 "beginning a pass");
    stage_ = Stage::in_pass;
  }

  void resume() override {
    resumed_ = std::chrono::steady_clock::now();
    tools().call(cupti_.cuptiProfilerEnableProfiling,
                 KPROF_SIZED(CUpti_Profiler_EnableProfiling_Params, .ctx = context_),
                 "starting the counters");
    stage_ = Stage::measuring;
    if (!pushes()) return;
    tools().call(cupti_.cuptiProfilerPushRange,
                 KPROF_SIZED(CUpti_Profiler_PushRange_Params, .ctx = context_, .pRangeName = "launch"),
                 "opening a range");
  }

  void pause() override {
    if (pushes()) {
      tools().call(cupti_.cuptiProfilerPopRange, KPROF_SIZED(CUpti_Profiler_PopRange_Params, .ctx = context_),
                   "closing a range");
    }
    stage_ = Stage::in_pass;
    tools().call(cupti_.cuptiProfilerDisableProfiling,
                 KPROF_SIZED(CUpti_Profiler_DisableProfiling_Params, .ctx = context_),
                 "stopping the counters");
    tools().phases.add(Phases::measure, std::chrono::steady_clock::now() - resumed_);
  }

  bool end_pass() override {
    bool all_submitted = false;
    {
      const auto timer = tools().phases.time(Phases::switch_pass);
      all_submitted = tools()
                          .call(cupti_.cuptiProfilerEndPass,
                                KPROF_SIZED(CUpti_Profiler_EndPass_Params, .ctx = context_), "ending a pass")
                          .allPassesSubmitted != 0;
      stage_ = Stage::configured;
    }
    const auto timer = tools().phases.time(Phases::decode);
    const auto flushed =
        tools().call(cupti_.cuptiProfilerFlushCounterData,
                     KPROF_SIZED(CUpti_Profiler_FlushCounterData_Params, .ctx = context_), "decoding a pass");
    if (flushed.numRangesDropped > 0 || flushed.numTraceBytesDropped > 0) {
      throw Fault("CUPTI dropped " + std::to_string(flushed.numRangesDropped) + " ranges and " +
                  std::to_string(flushed.numTraceBytesDropped) + " bytes of a pass");
    }
    return !all_submitted;
  }

 private:
  enum class Stage : std::uint8_t { closed, begun, configured, in_pass, measuring };

  std::size_t image_size(const wire::CounterConfig& config, std::uint32_t ranges) override {
    return size_of_image(tools(), config, ranges);
  }

  bool takes_smaller_images() const override { return true; }

  void clear(const wire::CounterConfig& config, std::uint32_t ranges,
             std::span<std::uint8_t> image) override {
    const auto options = options_for(config, ranges);
    tools().call(cupti_.cuptiProfilerCounterDataImageInitialize,
                 KPROF_SIZED(CUpti_Profiler_CounterDataImage_Initialize_Params,
                             .sizeofCounterDataImageOptions = options.structSize, .pOptions = &options,
                             .counterDataImageSize = image.size(), .pCounterDataImage = image.data()),
                 kMakingImage);
  }

  void begin(const CounterRequest& request, std::span<std::uint8_t> image) override {
    scratch_.resize(scratch_size(image));
    clear_scratch(image, scratch_.size());
    tools().take(
        cupti_.cuptiProfilerBeginSession,
        KPROF_SIZED(CUpti_Profiler_BeginSession_Params, .ctx = context_, .counterDataImageSize = image.size(),
                    .pCounterDataImage = image.data(), .counterDataScratchBufferSize = scratch_.size(),
                    .pCounterDataScratchBuffer = scratch_.data(), .range = request.range_mode(),
                    .replayMode = request.replay_mode(), .maxRangesPerPass = room(),
                    .maxLaunchesPerPass = room()),
        kOpening, request.waits);
    stage_ = Stage::begun;
    set_config(request);
  }

  bool begin_again(const CounterRequest& request, std::span<std::uint8_t> image) override {
    const std::size_t scratch = scratch_size(image);
    if (scratch > scratch_.size()) return false;
    stage_ = Stage::begun;
    tools().call(cupti_.cuptiProfilerUnsetConfig,
                 KPROF_SIZED(CUpti_Profiler_UnsetConfig_Params, .ctx = context_), kOpening);
    clear_scratch(image, scratch);
    set_config(request);
    return true;
  }

  std::size_t scratch_size(std::span<std::uint8_t> image) const {
    return tools()
        .call(cupti_.cuptiProfilerCounterDataImageCalculateScratchBufferSize,
              KPROF_SIZED(CUpti_Profiler_CounterDataImage_CalculateScratchBufferSize_Params,
                          .counterDataImageSize = image.size(), .pCounterDataImage = image.data()),
              kOpening)
        .counterDataScratchBufferSize;
  }

  void clear_scratch(std::span<std::uint8_t> image, std::size_t size) {
    tools().call(
        cupti_.cuptiProfilerCounterDataImageInitializeScratchBuffer,
        KPROF_SIZED(CUpti_Profiler_CounterDataImage_InitializeScratchBuffer_Params,
                    .counterDataImageSize = image.size(), .pCounterDataImage = image.data(),
                    .counterDataScratchBufferSize = size, .pCounterDataScratchBuffer = scratch_.data()),
        kOpening);
  }

  void set_config(const CounterRequest& request) {
    const wire::Bytes& config = request.config.image;
    tools().take(cupti_.cuptiProfilerSetConfig,
                 KPROF_SIZED(CUpti_Profiler_SetConfig_Params, .ctx = context_, .pConfig = config.data(),
                             .configSize = config.size(), .minNestingLevel = 1, .numNestingLevels = 1,
                             .passIndex = request.pass.value_or(0), .targetNestingLevel = 1),
                 "setting the counters' config", request.waits);
    stage_ = Stage::configured;
  }

  const Cupti& cupti_ = tools().cupti;
  CUcontext context_ = tools().context;
  wire::Bytes scratch_;
  Stage stage_ = Stage::closed;
  std::chrono::steady_clock::time_point resumed_;
};

class ProfilingApi : public CounterApi {
 public:
  explicit ProfilingApi(const CounterTools& tools) : tools_(tools) {}

  bool can_pause() const override { return true; }
  std::size_t bytes_per_range(const wire::CounterConfig& config) const override {
    return tools_.cupti.has_profiling_api && !config.data_prefix.empty() ? size_of_image(tools_, config, 1)
                                                                         : 1;
  }

  std::unique_ptr<CounterSession> new_session() const override {
    if (!tools_.cupti.has_profiling_api)
      throw Fault("this CUPTI has no Profiling API; use --counter-api auto");
    return std::make_unique<Session>(tools_);
  }

 private:
  CounterTools tools_;
};

}  // namespace

std::unique_ptr<CounterApi> make_profiling_api(const CounterTools& tools) {
  return std::make_unique<ProfilingApi>(tools);
}

}  // namespace kprof::agent
