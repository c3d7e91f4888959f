#pragma once

#include "agent/counters/counter_api.h"

namespace kprof::agent {

// How long the program allows the counters to stay open.
enum class Keeping : std::uint8_t { not_at_all, within_window, between_windows };

// Keeps a session from one collection to the next, which spares each the opening of the counters.
class KeptSession {
 public:
  explicit KeptSession(std::function<Keeping()> keeping) : keeping_(std::move(keeping)) {}

  // The GPU must be idle, and the result is to be destroyed before any other call. A new session is made
  // large enough for the same ranges with the config `next` too, if there is one.
  std::unique_ptr<Collection> collect(const CounterApi& api, CounterRequest request,
                                      const wire::CounterConfig* next);

  // Opens the first, large enough for `request`, and keeps it. The GPU must be idle.
  void open_early(const CounterApi& api, CounterRequest request);

  bool is_kept() const { return session_ != nullptr; }
  // Whether it is time to release it. With `is_awaited`, a window will need it soon.
  bool is_overdue(bool is_awaited) const;
  // May wait for the GPU.
  void release() { session_.reset(); }

 private:
  using Clock = std::chrono::steady_clock;
  class Loan;

  std::unique_ptr<CounterSession> open(const CounterApi& api, CounterRequest request);
  bool has_had_its_turn(const CounterSession& session) const;

  std::function<Keeping()> keeping_;
  std::unique_ptr<CounterSession> session_;  // null during a collection
  Clock::time_point opened_;
  Clock::time_point last_used_;
};

}  // namespace kprof::agent
