#include "agent/counters/cupti_counters.h"

#include "agent/host/threads.h"
#include "common/base/error.h"
#include "common/base/huge_pages.h"
#include "common/cuda/counter_lock.h"
#include "common/cuda/hand_over.h"

namespace kprof::agent {
namespace {

// Automatic ranges are named by their number.
constexpr std::uint32_t kLongestRangeName = 64;
// A full image drops a pass in silence if its ranges are not those of the first. With room for one more, the
// count shows it.
constexpr std::size_t kSpareRanges = 1;

void check(const Cupti& cupti, CUptiResult result, const char* action) {
  if (result == CUPTI_ERROR_HARDWARE_BUSY)
    throw Refusal{wire::SkipReason::counters_busy, cupti.error_name(result)};
  cupti.check(result, action);
}

template <class Params>
Params call(const Cupti& cupti, CUptiResult (*function)(Params*), Params params, const char* action) {
  check(cupti, function(&params), action);
  return params;
}

// For the calls that take the hardware, which a killed process may still hold.
template <class Params>
void take(const Cupti& cupti, CUptiResult (*function)(Params*), Params params, const char* action) {
  check(cupti, HandOver::of_this_process().await([&] { return function(&params); }), action);
}

}  // namespace

class CuptiCounters::Session : public Collection {
 public:
  Session(const CuptiCounters& counters, wire::Bytes image)
      : cupti_(counters.cupti_),
        context_(counters.context_),
        phases_(counters.phases_),
        turn_(counters.device_.identity),
        image_(std::move(image)) {
    if (!turn_.held()) throw Refusal{wire::SkipReason::counters_busy, "another kprof process"};
  }
  Session(Session&&) = delete;

  ~Session() override {
    const auto timer = phases_.time(Phases::open_counters);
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

  void open(const wire::CounterConfig& config, std::size_t launches, CUpti_ProfilerReplayMode mode,
            std::size_t first_pass = 0, bool pushes = false) {
    pushes_ = pushes;
    const AgentThreadName name;
    const char* action = "opening the counters";
    scratch_.resize(
        call(cupti_, cupti_.cuptiProfilerCounterDataImageCalculateScratchBufferSize,
             KPROF_SIZED(CUpti_Profiler_CounterDataImage_CalculateScratchBufferSize_Params,
                         .counterDataImageSize = image_.size(), .pCounterDataImage = image_.data()),
             action)
            .counterDataScratchBufferSize);
    call(cupti_, cupti_.cuptiProfilerCounterDataImageInitializeScratchBuffer,
         KPROF_SIZED(CUpti_Profiler_CounterDataImage_InitializeScratchBuffer_Params,
                     .counterDataImageSize = image_.size(), .pCounterDataImage = image_.data(),
                     .counterDataScratchBufferSize = scratch_.size(),
                     .pCounterDataScratchBuffer = scratch_.data()),
         action);
    take(cupti_, cupti_.cuptiProfilerBeginSession,
         KPROF_SIZED(CUpti_Profiler_BeginSession_Params, .ctx = context_,
                     .counterDataImageSize = image_.size(), .pCounterDataImage = image_.data(),
                     .counterDataScratchBufferSize = scratch_.size(),
                     .pCounterDataScratchBuffer = scratch_.data(),
                     .range = pushes ? CUPTI_UserRange : CUPTI_AutoRange, .replayMode = mode,
                     .maxRangesPerPass = launches, .maxLaunchesPerPass = launches),
         action);
    stage_ = Stage::begun;
    take(cupti_, cupti_.cuptiProfilerSetConfig,
         KPROF_SIZED(CUpti_Profiler_SetConfig_Params, .ctx = context_, .pConfig = config.image.data(),
                     .configSize = config.image.size(), .minNestingLevel = 1, .numNestingLevels = 1,
                     .passIndex = first_pass, .targetNestingLevel = 1),
         "setting the counters' config");
    stage_ = Stage::configured;
  }

  void begin_pass() override {
    const auto timer = phases_.time(Phases::switch_pass);
    call(cupti_, cupti_.cuptiProfilerBeginPass, KPROF_SIZED(CUpti_Profiler_BeginPass_Params, .ctx = context_),
         "beginning a pass");
    stage_ = Stage::in_pass;
  }

  void resume() override {
    resumed_ = std::chrono::steady_clock::now();
    call(cupti_, cupti_.cuptiProfilerEnableProfiling,
         KPROF_SIZED(CUpti_Profiler_EnableProfiling_Params, .ctx = context_), "starting the counters");
    stage_ = Stage::measuring;
    if (!pushes_) return;
    call(cupti_, cupti_.cuptiProfilerPushRange,
         KPROF_SIZED(CUpti_Profiler_PushRange_Params, .ctx = context_, .pRangeName = "launch"),
         "opening a range");
  }

  void pause() override {
    if (pushes_) {
      call(cupti_, cupti_.cuptiProfilerPopRange, KPROF_SIZED(CUpti_Profiler_PopRange_Params, .ctx = context_),
           "closing a range");
    }
    stage_ = Stage::in_pass;
    call(cupti_, cupti_.cuptiProfilerDisableProfiling,
         KPROF_SIZED(CUpti_Profiler_DisableProfiling_Params, .ctx = context_), "stopping the counters");
    phases_.add(Phases::measure, std::chrono::steady_clock::now() - resumed_);
  }

  bool end_pass() override {
    bool all_submitted = false;
    {
      const auto timer = phases_.time(Phases::switch_pass);
      all_submitted = call(cupti_, cupti_.cuptiProfilerEndPass,
                           KPROF_SIZED(CUpti_Profiler_EndPass_Params, .ctx = context_), "ending a pass")
                          .allPassesSubmitted != 0;
      stage_ = Stage::configured;
    }
    const auto timer = phases_.time(Phases::decode);
    const auto flushed =
        call(cupti_, cupti_.cuptiProfilerFlushCounterData,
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

  const Cupti& cupti_;
  CUcontext context_;
  Phases& phases_;
  CounterLock turn_;
  wire::Bytes image_;
  wire::Bytes scratch_;
  Stage stage_ = Stage::closed;
  bool pushes_ = false;
  std::chrono::steady_clock::time_point resumed_;
};

CuptiCounters::CuptiCounters(const Cupti& cupti, CUcontext context, const wire::Device& device,
                             const wire::Plan& plan, Phases& phases, Auditor auditor)
    : cupti_(cupti),
      context_(context),
      device_(device),
      plan_(plan),
      phases_(phases),
      auditor_(std::move(auditor)) {}

wire::Bytes CuptiCounters::empty_image(const wire::CounterConfig& config, std::uint32_t launches) const {
  const char* action = "creating a counter image";
  const auto options =
      KPROF_SIZED(CUpti_Profiler_CounterDataImageOptions, .pCounterDataPrefix = config.data_prefix.data(),
                  .counterDataPrefixSize = config.data_prefix.size(), .maxNumRanges = launches,
                  .maxNumRangeTreeNodes = launches, .maxRangeNameLength = kLongestRangeName);
  const std::size_t size =
      call(cupti_, cupti_.cuptiProfilerCounterDataImageCalculateSize,
           KPROF_SIZED(CUpti_Profiler_CounterDataImage_CalculateSize_Params,
                       .sizeofCounterDataImageOptions = options.structSize, .pOptions = &options),
           action)
          .counterDataImageSize;
  wire::Bytes image;
  {
    const auto timer = phases_.time(Phases::allocate_image);
    reserve_huge(image, size);
    image.resize(size);
  }
  const auto timer = phases_.time(Phases::open_counters);
  call(cupti_, cupti_.cuptiProfilerCounterDataImageInitialize,
       KPROF_SIZED(CUpti_Profiler_CounterDataImage_Initialize_Params,
                   .sizeofCounterDataImageOptions = options.structSize, .pOptions = &options,
                   .counterDataImageSize = image.size(), .pCounterDataImage = image.data()),
       action);
  return image;
}

std::size_t CuptiCounters::bytes_per_launch() const {
  std::size_t most = 1;
  for (const wire::CounterConfig& config : plan_.configs)
    most = std::max(most, empty_image(config, 1).size());
  return most;
}

std::unique_ptr<Collection> CuptiCounters::collect(std::uint32_t config, std::size_t launches) {
  return collect(plan_.configs.at(config), launches);
}

bool CuptiCounters::can_audit() {
  if (!audit_plan_) {
    const auto timer = phases_.time(Phases::set_up);
    audit_plan_ = auditor_.plan({device_.ordinal});
  }
  return !audit_plan_->configs.empty();
}

std::vector<wire::Traffic> CuptiCounters::audit(std::uint32_t config, std::size_t kernels,
                                                const std::function<void(Passes&)>& run) {
  const std::unique_ptr<Collection> collection = collect(audit_plan_.value().configs.at(config), kernels);
  run(*collection);
  const auto timer = phases_.time(Phases::decode);
  wire::AuditResult result = auditor_.read({device_.ordinal, config, kernels, collection->take_image()});
  if (result.kernels.size() != kernels) throw Fault(result.failure);
  return std::move(result.kernels);
}

std::unique_ptr<Collection> CuptiCounters::collect(const wire::CounterConfig& config, std::size_t launches) {
  const std::size_t ranges = launches + kSpareRanges;
  wire::Bytes image = empty_image(config, ranges);
  const auto timer = phases_.time(Phases::open_counters);
  auto session = std::make_unique<Session>(*this, std::move(image));
  session->open(config, ranges, CUPTI_UserReplay);
  return session;
}

std::unique_ptr<Collection> CuptiCounters::continue_collecting(wire::Turn turn) {
  const wire::CounterConfig& config = plan_.configs.at(turn.config);
  const std::size_t ranges = 1 + kSpareRanges;
  if (turn.image.empty()) turn.image = empty_image(config, ranges);
  const auto timer = phases_.time(Phases::open_counters);
  auto session = std::make_unique<Session>(*this, std::move(turn.image));
  session->open(config, ranges, CUPTI_ApplicationReplay, turn.pass, turn.style == wire::TurnStyle::pushed);
  return session;
}

}  // namespace kprof::agent
