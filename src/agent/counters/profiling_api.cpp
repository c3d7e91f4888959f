#include "agent/counters/counter_api.h"
#include "agent/host/threads.h"
#include "common/base/error.h"
#include "common/base/huge_pages.h"
#include "common/cuda/counter_lock.h"

namespace kprof::agent {
namespace {

// Automatic ranges are named by their number.
constexpr std::uint32_t kLongestRangeName = 64;

class Session : public Collection {
 public:
  Session(const CounterApi::Tools& tools, wire::Bytes image)
      : tools_(tools), turn_(tools.device.identity), image_(std::move(image)) {
    if (!turn_.held()) throw Refusal{wire::SkipReason::counters_busy, "another kprof process"};
  }
  Session(Session&&) = delete;

  ~Session() override {
    const auto timer = tools_.phases.time(Phases::open_counters);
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

  void open(const CounterApi::Request& request) {
    const wire::CounterConfig& config = request.config;
    pushes_ = request.ranges.is_pushed;
    const AgentThreadName name;
    const char* action = "opening the counters";
    scratch_.resize(
        tools_
            .call(cupti_.cuptiProfilerCounterDataImageCalculateScratchBufferSize,
                  KPROF_SIZED(CUpti_Profiler_CounterDataImage_CalculateScratchBufferSize_Params,
                              .counterDataImageSize = image_.size(), .pCounterDataImage = image_.data()),
                  action)
            .counterDataScratchBufferSize);
    tools_.call(cupti_.cuptiProfilerCounterDataImageInitializeScratchBuffer,
                KPROF_SIZED(CUpti_Profiler_CounterDataImage_InitializeScratchBuffer_Params,
                            .counterDataImageSize = image_.size(), .pCounterDataImage = image_.data(),
                            .counterDataScratchBufferSize = scratch_.size(),
                            .pCounterDataScratchBuffer = scratch_.data()),
                action);
    tools_.take(cupti_.cuptiProfilerBeginSession,
                KPROF_SIZED(CUpti_Profiler_BeginSession_Params, .ctx = context_,
                            .counterDataImageSize = image_.size(), .pCounterDataImage = image_.data(),
                            .counterDataScratchBufferSize = scratch_.size(),
                            .pCounterDataScratchBuffer = scratch_.data(), .range = request.range_mode(),
                            .replayMode = request.replay_mode(), .maxRangesPerPass = request.room(),
                            .maxLaunchesPerPass = request.room()),
                action);
    stage_ = Stage::begun;
    tools_.take(cupti_.cuptiProfilerSetConfig,
                KPROF_SIZED(CUpti_Profiler_SetConfig_Params, .ctx = context_, .pConfig = config.image.data(),
                            .configSize = config.image.size(), .minNestingLevel = 1, .numNestingLevels = 1,
                            .passIndex = request.pass.value_or(0), .targetNestingLevel = 1),
                "setting the counters' config");
    stage_ = Stage::configured;
  }

  void begin_pass() override {
    const auto timer = tools_.phases.time(Phases::switch_pass);
    tools_.call(cupti_.cuptiProfilerBeginPass, KPROF_SIZED(CUpti_Profiler_BeginPass_Params, .ctx = context_),
                "beginning a pass");
    stage_ = Stage::in_pass;
  }

  void resume() override {
    resumed_ = std::chrono::steady_clock::now();
    tools_.call(cupti_.cuptiProfilerEnableProfiling,
                KPROF_SIZED(CUpti_Profiler_EnableProfiling_Params, .ctx = context_), "starting the counters");
    stage_ = Stage::measuring;
    if (!pushes_) return;
    tools_.call(cupti_.cuptiProfilerPushRange,
                KPROF_SIZED(CUpti_Profiler_PushRange_Params, .ctx = context_, .pRangeName = "launch"),
                "opening a range");
  }

  void pause() override {
    if (pushes_) {
      tools_.call(cupti_.cuptiProfilerPopRange, KPROF_SIZED(CUpti_Profiler_PopRange_Params, .ctx = context_),
                  "closing a range");
    }
    stage_ = Stage::in_pass;
    tools_.call(cupti_.cuptiProfilerDisableProfiling,
                KPROF_SIZED(CUpti_Profiler_DisableProfiling_Params, .ctx = context_),
                "stopping the counters");
    tools_.phases.add(Phases::measure, std::chrono::steady_clock::now() - resumed_);
  }

  bool end_pass() override {
    bool all_submitted = false;
    {
      const auto timer = tools_.phases.time(Phases::switch_pass);
      all_submitted = tools_
                          .call(cupti_.cuptiProfilerEndPass,
                                KPROF_SIZED(CUpti_Profiler_EndPass_Params, .ctx = context_), "ending a pass")
                          .allPassesSubmitted != 0;
      stage_ = Stage::configured;
    }
    const auto timer = tools_.phases.time(Phases::decode);
    const auto flushed =
        tools_.call(cupti_.cuptiProfilerFlushCounterData,
                    KPROF_SIZED(CUpti_Profiler_FlushCounterData_Params, .ctx = context_), "decoding a pass");
    if (flushed.numRangesDropped > 0 || flushed.numTraceBytesDropped > 0) {
      throw Fault("CUPTI dropped " + std::to_string(flushed.numRangesDropped) + " ranges and " +
                  std::to_string(flushed.numTraceBytesDropped) + " bytes of a pass");
    }
    return !all_submitted;
  }

  // Moving a vector keeps its buffer, which CUPTI knows until the session ends.
  wire::Bytes take_image() override { return std::move(image_); }

 private:
  enum class Stage : std::uint8_t { closed, begun, configured, in_pass, measuring };

  const CounterApi::Tools& tools_;
  const Cupti& cupti_ = tools_.cupti;
  CUcontext context_ = tools_.context;
  CounterLock turn_;
  wire::Bytes image_;
  wire::Bytes scratch_;
  Stage stage_ = Stage::closed;
  bool pushes_ = false;
  std::chrono::steady_clock::time_point resumed_;
};

class ProfilingApi : public CounterApi {
 public:
  explicit ProfilingApi(const Tools& tools) : tools_(tools) {}

  bool can_pause() const override { return true; }
  std::size_t bytes_per_range(const wire::CounterConfig& config) const override {
    return tools_.cupti.has_profiling_api ? empty_image(config, 1).size() : 1;
  }

  std::unique_ptr<Collection> open(Request request) const override {
    if (!tools_.cupti.has_profiling_api)
      throw Fault("this CUPTI has no Profiling API; use --counter-api auto");
    if (request.image.empty()) request.image = empty_image(request.config, request.room());
    const auto timer = tools_.phases.time(Phases::open_counters);
    auto session = std::make_unique<Session>(tools_, std::move(request.image));
    session->open(request);
    return session;
  }

 private:
  wire::Bytes empty_image(const wire::CounterConfig& config, std::uint32_t ranges) const {
    const char* action = "creating a counter image";
    const auto options =
        KPROF_SIZED(CUpti_Profiler_CounterDataImageOptions, .pCounterDataPrefix = config.data_prefix.data(),
                    .counterDataPrefixSize = config.data_prefix.size(), .maxNumRanges = ranges,
                    .maxNumRangeTreeNodes = ranges, .maxRangeNameLength = kLongestRangeName);
    const std::size_t size =
        tools_
            .call(tools_.cupti.cuptiProfilerCounterDataImageCalculateSize,
                  KPROF_SIZED(CUpti_Profiler_CounterDataImage_CalculateSize_Params,
                              .sizeofCounterDataImageOptions = options.structSize, .pOptions = &options),
                  action)
            .counterDataImageSize;
    wire::Bytes image;
    {
      const auto timer = tools_.phases.time(Phases::allocate_image);
      reserve_huge(image, size);
      image.resize(size);
    }
    const auto timer = tools_.phases.time(Phases::open_counters);
    tools_.call(tools_.cupti.cuptiProfilerCounterDataImageInitialize,
                KPROF_SIZED(CUpti_Profiler_CounterDataImage_Initialize_Params,
                            .sizeofCounterDataImageOptions = options.structSize, .pOptions = &options,
                            .counterDataImageSize = image.size(), .pCounterDataImage = image.data()),
                action);
    return image;
  }

  Tools tools_;
};

}  // namespace

std::unique_ptr<CounterApi> make_profiling_api(const CounterApi::Tools& tools) {
  return std::make_unique<ProfilingApi>(tools);
}

}  // namespace kprof::agent
