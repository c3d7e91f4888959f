#pragma once

#include <array>
#include <chrono>

#include "common/wire/records.h"

namespace kprof::agent {

// Adds up where the agent's time goes. Not thread-safe.
class Phases {
 public:
  enum Phase : std::uint8_t {
    set_up,
    wait_for_gpu,
    snapshot,
    allocate_image,
    open_counters,
    switch_pass,
    measure,
    decode,
    send,
    source,
    count
  };

  class [[nodiscard]] Timer {
   public:
    Timer(Phases& phases, Phase phase) : total_(phases.totals_[phase]) {}
    Timer(Timer&&) = delete;
    ~Timer() { total_ += std::chrono::steady_clock::now() - start_; }

   private:
    std::chrono::nanoseconds& total_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  };

  Timer time(Phase phase) { return {*this, phase}; }
  void add(Phase phase, std::chrono::nanoseconds time) { totals_[phase] += time; }

  std::vector<wire::Phase> totals() const {
    constexpr std::array<const char*, count> kNames{
        "set_up",      "wait_for_gpu", "snapshot", "allocate_image", "open_counters",
        "switch_pass", "measure",      "decode",   "send",           "source"};
    std::vector<wire::Phase> phases;
    phases.reserve(count);
    for (std::size_t phase = 0; phase < count; ++phase) {
      phases.push_back({kNames[phase], static_cast<std::uint64_t>(totals_[phase].count())});
    }
    return phases;
  }

 private:
  std::array<std::chrono::nanoseconds, count> totals_{};
};

}  // namespace kprof::agent
