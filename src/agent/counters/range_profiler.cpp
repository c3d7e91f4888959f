#include "agent/counters/counter_api.h"
#include "agent/host/threads.h"
#include "common/base/error.h"
#include "common/base/mapped.h"

// Calls cuptiRangeProfiler<name> on this session's object, with the other fields of its parameter block.
#define KPROF_RANGE(how, name, action, ...)                                                           \
  tools().how(                                                                                        \
      tools().cupti.cuptiRangeProfiler##name,                                                         \
      KPROF_SIZED(CUpti_RangeProfiler_##name##_Params, .pRangeProfilerObject = object_, __VA_ARGS__), \
      action)

namespace kprof::agent {
namespace {

// A pass cannot pause, so it starts at its first flush or launch, and stops at its last launch.
class Session : public CounterSession {
 public:
  explicit Session(const CounterTools& given) : CounterSession(given) {
    const AgentThreadName name;
    const auto timer = tools().phases.time(Phases::open_counters);
    object_ = tools()
                  .take(tools().cupti.cuptiRangeProfilerEnable,
                        KPROF_SIZED(CUpti_RangeProfiler_Enable_Params, .ctx = tools().context), kOpening)
                  .pRangeProfilerObject;
  }

  ~Session() override {
    const auto timer = tools().phases.time(Phases::open_counters);
    auto stop_params = KPROF_SIZED(CUpti_RangeProfiler_Stop_Params, .pRangeProfilerObject = object_);
    if (is_running_) tools().cupti.cuptiRangeProfilerStop(&stop_params);
    auto params = KPROF_SIZED(CUpti_RangeProfiler_Disable_Params, .pRangeProfilerObject = object_);
    tools().cupti.cuptiRangeProfilerDisable(&params);
  }

  // Also tells CUPTI what the next image is to hold.
  std::size_t image_size(const wire::CounterConfig& config, std::uint32_t ranges) override {
    auto names = mapped(config.counters, [](const std::string& name) { return name.c_str(); });
    return KPROF_RANGE(call, GetCounterDataSize, "sizing a counter image", .pMetricNames = names.data(),
                       .numMetrics = names.size(), .maxNumOfRanges = ranges, .maxNumRangeTreeNodes = ranges)
        .counterDataSize;
  }

  void begin_pass() override { launched_ = 0; }

  void expect_flush() override { start(); }

  void resume() override {
    start();
    if (launched_++ == 0 && pushes()) KPROF_RANGE(call, PushRange, "opening a range", .pRangeName = "launch");
  }

  void pause() override {
    if (launched_ < launches_) return;
    if (pushes()) KPROF_RANGE(call, PopRange, "closing a range");
    tools().phases.add(Phases::measure, std::chrono::steady_clock::now() - started_);
    const auto timer = tools().phases.time(Phases::switch_pass);
    is_running_ = false;
    is_complete_ = KPROF_RANGE(call, Stop, "ending a pass").isAllPassSubmitted != 0;
  }

  bool end_pass() override {
    const auto timer = tools().phases.time(Phases::decode);
    if (const std::size_t dropped = KPROF_RANGE(call, DecodeData, "decoding a pass").numOfRangeDropped)
      throw Fault("CUPTI dropped " + std::to_string(dropped) + " ranges of a pass");
    return !is_complete_;
  }

 private:
  void start() {
    if (is_running_) return;
    {
      const AgentThreadName name;
      const auto timer = tools().phases.time(Phases::switch_pass);
      KPROF_RANGE(take, Start, "beginning a pass");
    }
    is_running_ = true;
    started_ = std::chrono::steady_clock::now();
  }

  bool takes_smaller_images() const override { return false; }

  void clear(const wire::CounterConfig& /*config*/, std::uint32_t /*ranges*/,
             std::span<std::uint8_t> image) override {
    tools().call(
        tools().cupti.cuptiRangeProfilerCounterDataImageInitialize,
        KPROF_SIZED(CUpti_RangeProfiler_CounterDataImage_Initialize_Params, .pRangeProfilerObject = object_,
                    .counterDataSize = image.size(), .pCounterData = image.data()),
        "creating a counter image");
  }

  void begin(const CounterRequest& request, std::span<std::uint8_t> image) override {
    config_ = &request.config;
    launches_ = request.ranges.places.size();
    KPROF_RANGE(take, SetConfig, "setting the counters' config", .configSize = config_->image.size(),
                .pConfig = config_->image.data(), .counterDataImageSize = image.size(),
                .pCounterDataImage = image.data(), .range = request.range_mode(),
                .replayMode = request.replay_mode(), .maxRangesPerPass = room(), .numNestingLevels = 1,
                .minNestingLevel = 1, .passIndex = request.pass.value_or(0), .targetNestingLevel = 1);
  }

  // After its last pass an object starts again at the first. It ignores another config, and reports success.
  bool begin_again(const CounterRequest& request, std::span<std::uint8_t> /*image*/) override {
    launches_ = request.ranges.places.size();
    return config_ == &request.config;
  }

  CUpti_RangeProfiler_Object* object_ = nullptr;
  const wire::CounterConfig* config_ = nullptr;
  std::size_t launches_ = 0;
  std::size_t launched_ = 0;  // in this pass
  bool is_running_ = false;
  bool is_complete_ = false;
  std::chrono::steady_clock::time_point started_;
};

class RangeProfiler : public CounterApi {
 public:
  explicit RangeProfiler(const CounterTools& tools) : tools_(tools) {}

  bool can_pause() const override { return false; }
  std::size_t bytes_per_range(const wire::CounterConfig& config) const override {
    return Session(tools_).image_size(config, 1);
  }

  std::unique_ptr<CounterSession> new_session() const override { return std::make_unique<Session>(tools_); }

 private:
  CounterTools tools_;
};

}  // namespace

std::unique_ptr<CounterApi> make_range_profiler(const CounterTools& tools) {
  return std::make_unique<RangeProfiler>(tools);
}

}  // namespace kprof::agent
