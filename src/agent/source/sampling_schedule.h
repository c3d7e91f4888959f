#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

namespace kprof::agent {

// Chooses how often each launch is sampled. A period of n means a sample from every SM each 2^n cycles, and
// one pass has one period. Too short a period overflows the buffer; too long a one gives few samples.
class SamplingSchedule {
 public:
  static constexpr std::uint32_t kShortestPeriod = 5;
  static constexpr std::uint64_t kEnoughSamples = 1000;

  SamplingSchedule(std::size_t launches, int sms) : launches_(launches), sms_(sms) {}

  void set_duration(std::size_t launch, std::chrono::nanoseconds duration);
  // That of the next pass; nothing when every launch is done.
  std::optional<std::uint32_t> next_period() const;
  bool is_due(std::size_t launch, std::uint32_t period) const { return launches_[launch].period == period; }

  // The outcomes for a launch that was due. `samples` are all that it has at this period.
  void sampled(std::size_t launch, std::uint64_t samples);
  void overflowed(std::size_t launch);
  void give_up(std::size_t launch) { launches_[launch].period.reset(); }

 private:
  struct Launch {
    std::optional<std::uint32_t> period;
    bool has_samples = false;
    int repeats = 0;
  };

  std::vector<Launch> launches_;
  int sms_;
};

}  // namespace kprof::agent
