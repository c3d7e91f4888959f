#pragma once

#include "agent/counters/counter_api.h"

namespace kprof::agent {

// Keeps a session from one collection to the next, which spares each the opening of the counters.
class KeptSession {
 public:
  // `may_keep` says whether the program is such that one may stay open while it runs.
  explicit KeptSession(std::function<bool()> may_keep) : may_keep_(std::move(may_keep)) {}

  // The GPU must be idle, and the result is to be destroyed before any other call. A new session is made
  // large enough for the same ranges with the config `next` too, if there is one.
  std::unique_ptr<Collection> collect(const CounterApi& api, CounterRequest request,
                                      const wire::CounterConfig* next);

  bool is_kept() const { return session_ != nullptr; }
  // Whether it is time to release it.
  bool is_overdue() const;
  // May wait for the GPU.
  void release() { session_.reset(); }

 private:
  using Clock = std::chrono::steady_clock;
  class Loan;

  bool has_had_its_turn(const CounterSession& session) const;

  std::function<bool()> may_keep_;
  std::unique_ptr<CounterSession> session_;  // null during a collection
  Clock::time_point opened_;
  Clock::time_point last_used_;
};

}  // namespace kprof::agent
