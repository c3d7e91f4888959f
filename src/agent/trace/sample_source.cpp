#include "agent/trace/sample_source.h"

#include <memory>
#include <ranges>
#include <thread>

#include "agent/host/threads.h"
#include "agent/origin/journal.h"
#include "agent/trace/pm_sampling.h"
#include "common/cuda/counter_lock.h"
#include "common/cuda/probe.h"

namespace kprof::agent {
namespace {

using namespace std::chrono_literals;

constexpr auto kBurst = 10ms;
constexpr auto kTrialBurst = 100us;
// Each burst is followed by a pause of this much for every earlier one, so a long run's samples grow with the
// square root of its time.
constexpr auto kPauseStep = 1ms;
constexpr auto kLongestPause = 20ms;

// Whether the GPU worked in the burst's last millisecond.
bool ends_busy(const wire::Events& burst) {
  return std::ranges::any_of(
      burst.samples | std::views::reverse | std::views::take(1ms / PmSampling::kInterval),
      [](const wire::Sample& sample) { return sample.counts[sampled::sm_cycles] > 0; });
}

wire::Unsampled explain(wire::Device device, const Fault& failure) {
  const auto* refusal = dynamic_cast<const CannotSample*>(&failure);
  device.access = refusal != nullptr ? access_for(refusal->result) : wire::CounterAccess::failed;
  device.access_detail = failure.what();
  return {std::move(device)};
}

template <class Row>
void append(std::vector<Row>& rows, const std::vector<Row>& more) {
  rows.insert(rows.end(), more.begin(), more.end());
}

}  // namespace

SampleSource::SampleSource(Tracer& tracer, const Driver& driver, const SharedLibrary& cupti, Spawn spawn)
    : tracer_(tracer), driver_(driver), cupti_(cupti), spawn_(std::move(spawn)) {}

void SampleSource::note_use(bool is_launch) {
  if (CUdevice device = 0; driver_.cuCtxGetDevice(&device) == CUDA_SUCCESS) {
    const std::lock_guard lock(opening_);
    if (!stopped_ && opened_.insert(device).second) open(device);
  }
  if (!is_launch) return;
  ++launches_;
  launches_.notify_all();
}

void SampleSource::open(int ordinal) {
  const AgentThreadName name;
  wire::Device device{.ordinal = ordinal};
  try {
    device = describe_device(driver_, ordinal);
    auto turn = std::make_shared<CounterLock>(device.identity, 0ms);
    if (!turn->held()) throw CannotSample("another kprof", CUPTI_ERROR_HARDWARE_BUSY);
    device.chip = PmSampling::chip_of(cupti_, ordinal);
    const auto plan =
        tracer_.link.ask<wire::SamplingPlan>(wire::SamplingQuery{device.chip, device.name, device.identity});
    if (plan.config.empty()) throw Fault("it can sample none on " + device.chip);
    auto counters = std::make_shared<PmSampling>(cupti_, device, plan);
    // CUPTI registers exit handlers as each part is first used, and the thread must end before they run.
    counters->burst(kTrialBurst);
    Tracer::finish_first_at_exit();
    ++threads_;
    spawn_([=, this]() mutable {
      try {
        sample(*counters);
      } catch (const Fault& failure) {
        tracer_.link.send(explain(device, failure));
      }
      counters.reset();
      turn.reset();
      --threads_;
      threads_.notify_all();
    });
  } catch (const Fault& failure) {
    tracer_.link.send(explain(device, failure));
  }
}

void SampleSource::sample(PmSampling& counters) {
  bool is_busy = false;
  std::uint32_t seen = 0;
  for (std::chrono::milliseconds pause = 0ms;;) {
    // With a long queue, the GPU works on while the host launches nothing.
    if (!is_busy) launches_.wait(seen);
    seen = launches_;
    if (stopped_ || tracer_.link.is_broken()) return;
    is_busy = false;
    if (!tracer_.spans.is_on()) continue;
    const wire::Events burst = counters.burst(kBurst);
    is_busy = ends_busy(burst);
    {
      const Journal::Access journal = Journal::open();
      append(journal->events.samples, burst.samples);
      append(journal->events.capacities, burst.capacities);
      journal->events.lost_samples += burst.lost_samples;
    }
    for (auto left = pause += kPauseStep; left > 0ms && !stopped_; left -= kLongestPause)
      std::this_thread::sleep_for(std::min<std::chrono::milliseconds>(left, kLongestPause));
  }
}

void SampleSource::stop() {
  {
    const std::lock_guard lock(opening_);
    stopped_ = true;
  }
  ++launches_;
  launches_.notify_all();
  for (int running = threads_; running > 0; running = threads_) threads_.wait(running);
}

}  // namespace kprof::agent
