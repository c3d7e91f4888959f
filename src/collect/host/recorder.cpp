#include "collect/host/recorder.h"

#include <unistd.h>

#include <fstream>
#include <utility>

#include "collect/host/namer.h"
#include "collect/host/tracker.h"

namespace kprof::host {
namespace {

constexpr collect::ConnectionId kConnection = UINT32_MAX;
constexpr std::uint64_t kSecond = 1'000'000'000;
constexpr std::uint64_t kTick = 1'000'000;
constexpr std::uint64_t kBatchTime = 100'000'000;
// Room for some minutes of one thread's samples, while a large library's symbols are read.
constexpr std::size_t kBudgetBytes = 128 << 20;
constexpr std::size_t kEventBytes = 64;
constexpr std::size_t kStackBytes = 1024;

std::uint64_t period_of(const wire::Settings& settings) {
  return settings.cpu_samples_per_second != 0 ? kSecond / settings.cpu_samples_per_second : 0;
}

// Of all cores, since the machine started.
std::uint64_t system_busy_ns() {
  std::ifstream file("/proc/stat");
  std::string title;
  std::array<std::uint64_t, 7> ticks{};
  file >> title;
  for (std::uint64_t& count : ticks) file >> count;
  const auto [user, nice, system, idle, io, interrupts, soft_interrupts] = ticks;
  return (user + nice + system + interrupts + soft_interrupts) * (kSecond / sysconf(_SC_CLK_TCK));
}

}  // namespace

class Recorder::Running {
 public:
  Running(const wire::Settings& settings, collect::Collector& collector)
      : collector_(collector),
        period_ns_(period_of(settings)),
        rings_(period_ns_),
        tracker_(period_ns_, std::max(period_ns_, kTick)) {}

  void finish() {
    gatherer_ = {};
    const std::uint64_t time = now();
    gather(time);
    tracker_.finish(time);
    hand_over(time);
    naming_.drain();
  }

 private:
  void gather(std::uint64_t time) {
    for (const PerfRecord& record : rings_.take_until(time)) tracker_.add(record);
  }

  void run(const std::stop_token& stop) {
    for (std::uint64_t next_sample = 0; !stop.stop_requested();) {
      const std::uint64_t time = now();
      gather(time);
      if (period_ns_ != 0 && time >= next_sample) {
        tracker_.sample_python();
        next_sample = time + period_ns_;
      }
      tracker_.look_at_waits();
      if (time >= handed_over_ + kBatchTime) hand_over(time);
      std::this_thread::sleep_until(
          std::chrono::steady_clock::time_point(std::chrono::nanoseconds(time + kTick)));
    }
  }

  void hand_over(std::uint64_t time) {
    Batch batch = std::exchange(tracker_.batch, {});
    wire::HostEvents& events = batch.events;
    events.cores = rings_.cores();
    events.sees_kernel = rings_.sees_kernel();
    events.lost = rings_.take_losses();
    const std::uint64_t before = std::exchange(busy_ns_, std::max(busy_ns_, system_busy_ns()));
    events.system.push_back({std::exchange(handed_over_, time), time, busy_ns_ - before});
    const std::size_t bytes =
        events.count() * kEventBytes +
        (batch.stacks.size() + batch.python_stacks.size() + batch.waits.size()) * kStackBytes;
    naming_.post(0, bytes, [this, batch = std::move(batch)]() mutable {
      collector_.submit(kConnection, wire::Record(namer_.name(std::move(batch))));
    });
  }

  collect::Collector& collector_;
  std::uint64_t period_ns_;
  PerfRings rings_;
  Tracker tracker_;
  Namer namer_;
  std::uint64_t handed_over_ = now();
  std::uint64_t busy_ns_ = system_busy_ns();
  collect::Workers naming_{1, kBudgetBytes};
  std::jthread gatherer_{[this](const std::stop_token& stop) { run(stop); }};
};

Recorder::Recorder(const wire::Settings& settings, collect::Collector& collector) {
  try {
    if (settings.trace_switches) running_ = std::make_unique<Running>(settings, collector);
  } catch (const Fault& refusal) {
    collector.submit(kConnection, wire::Record(wire::HostEvents{.refusal = refusal.what()}));
  }
}

Recorder::~Recorder() = default;

void Recorder::finish() {
  if (running_) running_->finish();
  running_.reset();
}

}  // namespace kprof::host
