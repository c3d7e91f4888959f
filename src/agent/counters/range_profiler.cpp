#include "agent/counters/counter_api.h"
#include "agent/host/threads.h"
#include "common/base/error.h"
#include "common/base/huge_pages.h"
#include "common/base/mapped.h"
#include "common/cuda/counter_lock.h"

// Calls cuptiRangeProfiler<name> on this session's object, with the other fields of its parameter block.
#define KPROF_RANGE(how, name, action, ...)                                                                  \
  tools_.how(tools_.cupti.cuptiRangeProfiler##name,                                                          \
             KPROF_SIZED(CUpti_RangeProfiler_##name##_Params, .pRangeProfilerObject = object_, __VA_ARGS__), \
             action)

namespace kprof::agent {
namespace {

constexpr const char* kOpening = "opening the counters";

// A pass cannot pause, so it starts at its first launch and stops at its last.
class Session : public Collection {
 public:
  explicit Session(const CounterApi::Tools& tools) : tools_(tools), turn_(tools.device.identity) {
    if (!turn_.held()) throw Refusal{wire::SkipReason::counters_busy, "another kprof process"};
    const AgentThreadName name;
    const auto timer = tools_.phases.time(Phases::open_counters);
    object_ = tools_
                  .take(tools_.cupti.cuptiRangeProfilerEnable,
                        KPROF_SIZED(CUpti_RangeProfiler_Enable_Params, .ctx = tools_.context), kOpening)
                  .pRangeProfilerObject;
  }
  Session(Session&&) = delete;

  ~Session() override {
    const auto timer = tools_.phases.time(Phases::open_counters);
    auto stop_params = KPROF_SIZED(CUpti_RangeProfiler_Stop_Params, .pRangeProfilerObject = object_);
    if (is_running_) tools_.cupti.cuptiRangeProfilerStop(&stop_params);
    auto params = KPROF_SIZED(CUpti_RangeProfiler_Disable_Params, .pRangeProfilerObject = object_);
    tools_.cupti.cuptiRangeProfilerDisable(&params);
  }

  // Also tells CUPTI what the next image is to hold.
  std::size_t image_size(const wire::CounterConfig& config, std::uint32_t ranges) {
    auto names = mapped(config.counters, [](const std::string& name) { return name.c_str(); });
    return KPROF_RANGE(call, GetCounterDataSize, "sizing a counter image", .pMetricNames = names.data(),
                       .numMetrics = names.size(), .maxNumOfRanges = ranges, .maxNumRangeTreeNodes = ranges)
        .counterDataSize;
  }

  void configure(CounterApi::Request request) {
    launches_ = request.ranges.places.size();
    pushes_ = request.ranges.is_pushed;
    image_ = std::move(request.image);
    if (image_.empty()) make_image(image_size(request.config, request.room()));
    const AgentThreadName name;
    const auto timer = tools_.phases.time(Phases::open_counters);
    KPROF_RANGE(take, SetConfig, "setting the counters' config", .configSize = request.config.image.size(),
                .pConfig = request.config.image.data(), .counterDataImageSize = image_.size(),
                .pCounterDataImage = image_.data(), .range = request.range_mode(),
                .replayMode = request.replay_mode(), .maxRangesPerPass = request.room(),
                .numNestingLevels = 1, .minNestingLevel = 1, .passIndex = request.pass.value_or(0),
                .targetNestingLevel = 1);
  }

  void begin_pass() override { launched_ = 0; }

  void resume() override {
    if (launched_++ > 0) return;
    {
      const AgentThreadName name;
      const auto timer = tools_.phases.time(Phases::switch_pass);
      KPROF_RANGE(take, Start, "beginning a pass");
    }
    is_running_ = true;
    started_ = std::chrono::steady_clock::now();
    if (pushes_) KPROF_RANGE(call, PushRange, "opening a range", .pRangeName = "launch");
  }

  void pause() override {
    if (launched_ < launches_) return;
    if (pushes_) KPROF_RANGE(call, PopRange, "closing a range");
    tools_.phases.add(Phases::measure, std::chrono::steady_clock::now() - started_);
    const auto timer = tools_.phases.time(Phases::switch_pass);
    is_running_ = false;
    is_complete_ = KPROF_RANGE(call, Stop, "ending a pass").isAllPassSubmitted != 0;
  }

  bool end_pass() override {
    const auto timer = tools_.phases.time(Phases::decode);
    if (const std::size_t dropped = KPROF_RANGE(call, DecodeData, "decoding a pass").numOfRangeDropped)
      throw Fault("CUPTI dropped " + std::to_string(dropped) + " ranges of a pass");
    return !is_complete_;
  }

  // Moving a vector keeps its buffer, which CUPTI knows until the session ends.
  wire::Bytes take_image() override { return std::move(image_); }

 private:
  void make_image(std::size_t size) {
    const auto timer = tools_.phases.time(Phases::allocate_image);
    reserve_huge(image_, size);
    image_.resize(size);
    tools_.call(
        tools_.cupti.cuptiRangeProfilerCounterDataImageInitialize,
        KPROF_SIZED(CUpti_RangeProfiler_CounterDataImage_Initialize_Params, .pRangeProfilerObject = object_,
                    .counterDataSize = image_.size(), .pCounterData = image_.data()),
        "creating a counter image");
  }

  const CounterApi::Tools& tools_;
  CounterLock turn_;
  CUpti_RangeProfiler_Object* object_ = nullptr;
  wire::Bytes image_;
  std::size_t launches_ = 0;
  std::size_t launched_ = 0;  // in this pass
  bool pushes_ = false;
  bool is_running_ = false;
  bool is_complete_ = false;
  std::chrono::steady_clock::time_point started_;
};

class RangeProfiler : public CounterApi {
 public:
  explicit RangeProfiler(const Tools& tools) : tools_(tools) {}

  bool can_pause() const override { return false; }
  std::size_t bytes_per_range(const wire::CounterConfig& config) const override {
    return Session(tools_).image_size(config, 1);
  }

  std::unique_ptr<Collection> open(Request request) const override {
    auto session = std::make_unique<Session>(tools_);
    session->configure(std::move(request));
    return session;
  }

 private:
  Tools tools_;
};

}  // namespace

std::unique_ptr<CounterApi> make_range_profiler(const CounterApi::Tools& tools) {
  return std::make_unique<RangeProfiler>(tools);
}

}  // namespace kprof::agent
