#pragma once

#include <chrono>
#include <functional>
#include <span>
#include <vector>

#include "common/cuda/driver.h"

namespace kprof::agent {

struct Step {
  using Action = std::function<void(CUstream)>;

  Action action;                   // may be empty
  std::vector<std::size_t> after;  // the earlier steps it depends on
};

// Runs the steps one at a time on `stream`, and returns whether each ended within `wait_limit`. If one does
// not, it may be waiting for a later one: the rest then run side by side, as in the real run, until all end.
bool rehearse(const Driver& driver, std::span<const Step> steps, CUstream stream,
              std::chrono::milliseconds wait_limit);

}  // namespace kprof::agent
