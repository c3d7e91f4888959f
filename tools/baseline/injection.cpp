// The benchmark's baseline: measures the launches between cuProfilerStart and cuProfilerStop with CUPTI's own
// kernel replay. The driver loads it through CUDA_INJECTION64_PATH; docs/testing.md lists its variables.

#include <cupti_callbacks.h>
#include <cupti_driver_cbid.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <optional>
#include <sstream>

#include "common/base/error.h"
#include "cupti_calls.h"
#include "kernel_replay.h"

namespace kprof::baseline {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kDefaultLaunches = 256;

struct Settings {
  std::vector<std::string> metrics;
  std::string output;
  std::size_t launches = kDefaultLaunches;
};

std::string required_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') throw Fault(fmt::format("{} is not set", name));
  return value;
}

Settings read_settings() {
  Settings settings{.output = required_variable("BASELINE_OUTPUT")};
  std::istringstream metrics(required_variable("BASELINE_METRICS"));
  for (std::string name; std::getline(metrics, name, ',');) settings.metrics.push_back(name);
  if (const char* text = std::getenv("BASELINE_LAUNCHES")) {
    const long launches = std::strtol(text, nullptr, 10);
    if (launches < 1) throw Fault(fmt::format("BASELINE_LAUNCHES is '{}', not a positive number", text));
    settings.launches = launches;
  }
  return settings;
}

// One start and stop of the profiler, in one context.
class Run {
 public:
  explicit Run(Settings settings) : settings_(std::move(settings)) {}

  // Call early, to keep planning out of the program's timed step.
  void plan(CUcontext context) {
    if (!metrics_ && context != nullptr) metrics_.emplace(context, settings_.metrics);
  }

  void start(CUcontext context) {
    if (replay_ || counters_) throw Fault("the program started the profiler twice");
    if (context == nullptr) throw Fault("the program started the profiler with no context");
    plan(context);
    replay_.emplace(context, *metrics_, settings_.launches);
  }

  void before_launch(const char* kernel) {
    if (!replay_) return;
    end_last_launch();
    if (launches_.size() == settings_.launches) replay_->stop();
    launches_.push_back({.kernel = kernel != nullptr ? kernel : "", .start = Clock::now()});
  }

  void stop() {
    if (!replay_) throw Fault("the program stopped the profiler without starting it");
    end_last_launch();
    counters_ = replay_->finish(std::min(launches_.size(), settings_.launches));
    replay_.reset();
  }

  void require_stopped() const {
    if (!counters_) throw Fault("the program did not call cuProfilerStart and then cuProfilerStop");
  }

  // A row for every launch. Those beyond the limit have 0 passes and no values.
  void write_csv() const {
    std::ofstream file(settings_.output);
    file << fmt::format("kernel,seconds,passes,{}\n", fmt::join(metrics_->names(), ","));
    for (std::size_t index = 0; index < launches_.size(); ++index) {
      file << fmt::format("{},{:.6f},", launches_[index].kernel, launches_[index].duration.count());
      if (index < settings_.launches) {
        file << fmt::format("{},{}\n", metrics_->passes(),
                            fmt::join(metrics_->evaluate(*counters_, index), ","));
      } else {
        file << "0\n";
      }
    }
    if (!file.flush()) throw Fault("cannot write " + settings_.output);
  }

 private:
  struct Launch {
    std::string kernel;
    Clock::time_point start;
    std::chrono::duration<double> duration{};  // until the next launch, or the stop
  };

  void end_last_launch() {
    if (!launches_.empty()) launches_.back().duration = Clock::now() - launches_.back().start;
  }

  Settings settings_;
  std::optional<MetricSet> metrics_;
  std::optional<KernelReplay> replay_;
  std::vector<Launch> launches_;
  std::optional<Image> counters_;
};

Run* run = nullptr;  // never destroyed, because exit handlers use it
std::mutex run_mutex;

// A baseline that failed must not pass for a fast one, so a failure ends the program.
template <class Action>
void locked_or_exit(Action action) {
  try {
    const std::scoped_lock lock(run_mutex);
    action();
  } catch (const std::exception& error) {
    fmt::print(stderr, "baseline: {}\n", error.what());
    std::_Exit(EXIT_FAILURE);
  }
}

void before_call(CUpti_CallbackId id, const CUpti_CallbackData& call) {
  run->plan(call.context);
  switch (id) {
    case CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2:
      break;
    case CUPTI_DRIVER_TRACE_CBID_cuProfilerStart:
      run->start(call.context);
      break;
    case CUPTI_DRIVER_TRACE_CBID_cuProfilerStop:
      run->stop();
      // Evaluates after the timed step. Exit handlers run latest first, so CUPTI is still whole then.
      std::atexit([] { locked_or_exit([] { run->write_csv(); }); });
      break;
    default:
      run->before_launch(call.symbolName);
  }
}

void CUPTIAPI on_driver_call(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                             const void* data) {
  if (domain != CUPTI_CB_DOMAIN_DRIVER_API) return;
  // CUPTI's own calls nest within the program's.
  thread_local int depth = 0;
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  if (call.callbackSite == CUPTI_API_EXIT) {
    --depth;
  } else if (depth++ == 0) {
    locked_or_exit([&] { before_call(id, call); });
  }
}

void subscribe() {
  CUpti_SubscriberHandle subscriber = nullptr;
  CUPTI_CALL(cuptiSubscribe, &subscriber, on_driver_call, nullptr);
  // An allocation is the first sign of a context that is ready for planning.
  for (const CUpti_CallbackId id :
       {CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2, CUPTI_DRIVER_TRACE_CBID_cuProfilerStart,
        CUPTI_DRIVER_TRACE_CBID_cuProfilerStop, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
        CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx,
        CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz, CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel,
        CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz}) {
    CUPTI_CALL(cuptiEnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
  }
}

void inject() {
  run = new Run(read_settings());
  subscribe();
  std::atexit([] { locked_or_exit([] { run->require_stopped(); }); });
}

}  // namespace
}  // namespace kprof::baseline

extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  static std::atomic_flag injected;
  if (!injected.test_and_set()) kprof::baseline::locked_or_exit(kprof::baseline::inject);
  return 1;
}
