#pragma once

#include <utility>

namespace kprof {

// Runs an action, which must not throw, on every way out of a scope.
template <class Action>
class [[nodiscard]] ScopeExit {
 public:
  explicit ScopeExit(Action action) : action_(std::move(action)) {}
  ScopeExit(ScopeExit&&) = delete;
  ~ScopeExit() { action_(); }

 private:
  Action action_;
};

}  // namespace kprof
