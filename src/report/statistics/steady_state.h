#pragma once

// Finds the part of a run that repeats, from its launches alone. docs/top.md states the rules.

#include "report/store/trace.h"

namespace kprof::statistics {

struct Launched {
  store::Id process = 0;
  std::int64_t moment = 0;  // rises from launch to launch
  double duration = 0;
  store::Id kernel = 0;
  std::array<std::uint32_t, 3> variant{};  // what tells a tuner's builds of one kernel apart
};

// Both ends are within it.
struct Stretch {
  std::int64_t from = INT64_MIN;
  std::int64_t to = INT64_MAX;

  bool contains(std::int64_t moment) const { return from <= moment && moment <= to; }
};

// The default is the whole run.
struct SteadyState {
  std::optional<Stretch> loop;
  std::uint64_t steps = 0;      // 0 unless it is one loop
  std::vector<Stretch> trials;  // of autotuning: in order, and apart

  bool is_trial(std::int64_t moment) const;
  bool contains(std::int64_t moment) const { return (!loop || loop->contains(moment)) && !is_trial(moment); }
};

using SteadyStates = std::map<store::Id, SteadyState>;  // of every process
using EachLaunch = std::function<void(const std::function<void(const Launched&)>&)>;

// Looks for no loop, and so goes through the launches once.
SteadyStates find_trials(const store::Report& report, const EachLaunch& each_launch);
// Goes through the launches three times, with memory for each kernel and step.
SteadyStates find_steady_states(const store::Report& report, const EachLaunch& each_launch);

// The whole run if the program has chosen what is recorded.
SteadyStates find_steady_states(const store::Trace& trace);

}  // namespace kprof::statistics
