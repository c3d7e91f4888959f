#include "report/statistics/steady_state.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "common/base/text.h"
#include "common/names/xla_helpers.h"
#include "report/store/block.h"

namespace kprof::statistics {
namespace {

using store::Id;

constexpr std::uint64_t kLeastFlushes = 3;
constexpr std::uint64_t kWidestTrialStep = 3;
constexpr std::uint64_t kWidestCheckStep = 16;
constexpr double kStepTolerance = 0.1;
constexpr double kLeastRegularShare = 0.8;
constexpr double kLeastLoopShare = 0.25;
constexpr double kLeastCover = 0.9;
constexpr double kLeastSequelShare = 0.1;
constexpr std::size_t kLeastCompany = 3;
constexpr std::int64_t kColdSlowdown = 2;

enum class Nature { works, fills, prepares, checks_trial };
using Natures = std::map<Id, Nature>;

Nature nature_of(const names::KernelName& kernel) {
  const auto has_any = [&](std::initializer_list<const char*> parts) {
    return std::ranges::any_of(parts, [&](const char* part) { return contains(kernel.demangled, part); });
  };
  if (names::xla_helper_of(kernel.mangled) != names::XlaHelper::none) return Nature::checks_trial;
  if (has_any({"FillFunctor"})) return Nature::fills;
  return has_any({"distribution_elementwise", "copy_kernel_cuda"}) ? Nature::prepares : Nature::works;
}

Natures natures_of(const store::Report& report) {
  Natures natures;
  for (const auto& [id, kernel] : report.kernels) natures[id] = nature_of(kernel);
  return natures;
}

// Triton and Inductor time each build of a kernel with a cache flush before every launch. XLA checks each of
// its candidates with kernels of its own.
class TrialFinder {
 public:
  void add(const Launched& launch, Nature nature) {
    ++count_;
    if (nature == Nature::checks_trial) {
      if (checks_.empty() || count_ - last_check_ > kWidestCheckStep) checks_.push_back({launch.moment});
      checks_.back().to = launch.moment;
      last_check_ = count_;
    }
    Tuning& kernel = kernels_[launch.kernel];
    kernel.last_moment = launch.moment;
    Build& build = kernel.builds.try_emplace(launch.variant, Build{{launch.moment}, count_}).first->second;
    if (count_ - build.last <= kWidestTrialStep) {
      build.last = count_;
      build.flushes += after_fill_;
      if (after_fill_) build.first_run.to = launch.moment;
    }
    after_fill_ = nature == Nature::fills;
  }

  std::vector<Stretch> trials() const {
    std::vector<Stretch> found = checks_;
    for (const auto& [id, kernel] : kernels_) {
      std::vector<Stretch> runs;
      for (const auto& [variant, build] : kernel.builds) {
        if (build.flushes >= kLeastFlushes) runs.push_back(build.first_run);
      }
      // A run that no launch follows is the program's own.
      std::erase_if(runs, [&](const Stretch& run) { return run.to == kernel.last_moment; });
      if (runs.size() > 1) found.insert(found.end(), runs.begin(), runs.end());
    }
    std::ranges::sort(found, {}, &Stretch::from);
    std::vector<Stretch> apart;
    for (const Stretch& next : found) {
      if (apart.empty() || apart.back().to < next.from) apart.push_back(next);
      apart.back().to = std::max(apart.back().to, next.to);
    }
    return apart;
  }

 private:
  struct Build {
    Stretch first_run;
    std::uint64_t last;  // the place of that run's last launch
    std::uint64_t flushes = 0;
  };
  struct Tuning {
    std::map<std::array<std::uint32_t, 3>, Build> builds;
    std::int64_t last_moment = 0;
  };

  std::uint64_t count_ = 0;
  bool after_fill_ = false;
  std::map<Id, Tuning> kernels_;
  std::vector<Stretch> checks_;
  std::uint64_t last_check_ = 0;
};

// Each kernel cuts the run into segments. One that holds about as many launches as its neighbour is a step.
class LoopFinder {
 public:
  void add(const Launched& launch, Nature nature) {
    const auto [entry, is_new] = kernels_.try_emplace(launch.kernel);
    Cuts& cuts = entry->second;
    const double work = nature == Nature::works ? launch.duration : 0;
    now_ = {launch.moment, now_.launches + 1, now_.work + work, now_.kernels + is_new};
    cuts.own_work += work;
    if (is_new) {
      cuts.kernel = launch.kernel;
      cuts.first = now_;
    } else {
      end_segment(cuts);
    }
    cuts.latest = now_;
  }

  // Returns the kernel that ends each step, or 0.
  Id find(SteadyState& state) const {
    const Cuts* main = choose({});
    if (main == nullptr) return 0;
    std::vector<const Cuts*> loops = {main};
    for (const Cuts* other = choose(loops); other != nullptr && other->work >= kLeastLoopShare * main->work;
         other = choose(loops)) {
      loops.push_back(other);
    }
    Stretch hull{INT64_MAX, INT64_MIN};
    double looping = 0;
    for (const Cuts* loop : loops) {
      hull = {std::min(hull.from, loop->warm.moment + 1), std::max(hull.to, loop->end.moment)};
      looping += loop->work;
    }
    if (looping < kLeastLoopShare * now_.work) return 0;
    double sequel = 0;
    for (const auto& [id, cuts] : kernels_) sequel += cuts.first.moment > hull.to ? cuts.own_work : 0;
    const bool has_sequel = sequel >= kLeastSequelShare * looping;
    state.loop = {hull.from, has_sequel ? now_.moment : hull.to};
    return loops.size() == 1 && !has_sequel ? main->kernel : 0;
  }

 private:
  // The totals up to and including a launch.
  struct Mark {
    std::int64_t moment = 0;
    std::uint64_t launches = 0;
    double work = 0;
    std::uint64_t kernels = 0;
  };
  struct Cuts {
    Id kernel = 0;
    Mark first;
    Mark earlier;  // the cut before the latest
    Mark latest;
    Mark begin;  // of the steps
    Mark warm;   // the same, or a step later if the first one brought new kernels
    Mark end;
    std::uint64_t segments = 0;
    std::uint64_t segments_to_end = 0;
    std::uint64_t steps = 0;
    std::uint64_t launches = 0;  // in those
    double work = 0;
    double own_work = 0;

    bool is_loop() const {
      return work > 0 && static_cast<double>(launches) >=
                             kLeastRegularShare * static_cast<double>(end.launches - begin.launches);
    }
  };

  void end_segment(Cuts& cuts) const {
    const auto length = static_cast<double>(now_.launches - cuts.latest.launches);
    const auto previous = static_cast<double>(cuts.latest.launches - cuts.earlier.launches);
    const Mark earlier = std::exchange(cuts.earlier, cuts.latest);
    if (++cuts.segments == 1 || std::abs(length - previous) > kStepTolerance * previous) return;
    if (cuts.steps == 0) {
      cuts.begin = earlier;
      cuts.warm = cuts.latest.kernels > earlier.kernels ? cuts.latest : earlier;
    }
    const bool has_previous = cuts.segments_to_end == cuts.segments - 1;
    const Mark& from = has_previous ? cuts.latest : earlier;
    cuts.steps += has_previous ? 1 : 2;
    cuts.launches += now_.launches - from.launches;
    cuts.work += now_.work - from.work;
    cuts.end = now_;
    cuts.segments_to_end = cuts.segments;
  }

  // Of the loops apart from `taken`, the one with most work; of the kernels that cut it, that with the
  // longest steps.
  const Cuts* choose(const std::vector<const Cuts*>& taken) const {
    std::vector<const Cuts*> loops;
    double most = 0;
    for (const auto& [id, cuts] : kernels_) {
      const auto meets = [&own = cuts](const Cuts* other) {
        return own.first.moment <= other->latest.moment && other->first.moment <= own.latest.moment;
      };
      if (!cuts.is_loop() || std::ranges::any_of(taken, meets)) continue;
      loops.push_back(&cuts);
      most = std::max(most, cuts.work);
    }
    // A kernel that runs once a step makes one segment fewer than there are steps.
    std::erase_if(loops, [&](const Cuts* cuts) {
      return cuts->work + (cuts->work / static_cast<double>(cuts->steps)) < kLeastCover * most;
    });
    // One that runs in every few steps, as an alignment changes, seldom has company.
    std::map<std::uint64_t, std::size_t> company;
    for (const Cuts* cuts : loops) ++company[cuts->segments];
    const auto merit = [&](const Cuts* cuts) {
      return std::tuple(company[cuts->segments] >= kLeastCompany, cuts->launches / cuts->steps,
                        cuts->end.moment);
    };
    return loops.empty() ? nullptr : std::ranges::max(loops, {}, merit);
  }

  Mark now_;
  std::map<Id, Cuts> kernels_;
};

// Leaves out the first steps while they are much slower than the last third, as when each compiles something.
void count_warm_steps(std::vector<std::int64_t> ends, SteadyState& state) {
  ends.insert(ends.begin(), state.loop->from - 1);
  std::vector<std::int64_t> lengths(ends.size());
  std::adjacent_difference(ends.begin(), ends.end(), lengths.begin());
  const std::size_t steps = ends.size() - 1;
  const auto last = std::span(lengths).last((steps + 2) / 3);
  std::ranges::sort(last);
  std::size_t cold = 0;
  while (cold + last.size() < steps && lengths[cold + 1] > kColdSlowdown * last[last.size() / 2]) ++cold;
  state.loop->from = ends[cold] + 1;
  state.steps = steps - cold;
}

}  // namespace

bool SteadyState::is_trial(std::int64_t moment) const {
  const auto next = std::ranges::lower_bound(trials, moment, {}, &Stretch::to);
  return next != trials.end() && next->contains(moment);
}

SteadyStates find_trials(const store::Report& report, const EachLaunch& each_launch) {
  const Natures natures = natures_of(report);
  std::map<Id, TrialFinder> tunings;
  each_launch(
      [&](const Launched& launch) { tunings[launch.process].add(launch, natures.at(launch.kernel)); });
  SteadyStates states;
  for (const auto& [id, process] : report.processes) states[id].trials = tunings[id].trials();
  return states;
}

SteadyStates find_steady_states(const store::Report& report, const EachLaunch& each_launch) {
  const Natures natures = natures_of(report);
  SteadyStates states = find_trials(report, each_launch);
  std::map<Id, LoopFinder> loops;
  each_launch([&](const Launched& launch) {
    if (!states.at(launch.process).is_trial(launch.moment))
      loops[launch.process].add(launch, natures.at(launch.kernel));
  });
  std::map<Id, Id> enders;
  for (const auto& [process, finder] : loops) enders[process] = finder.find(states.at(process));
  std::map<Id, std::vector<std::int64_t>> ends;
  each_launch([&](const Launched& launch) {
    if (launch.kernel == enders[launch.process] && states.at(launch.process).contains(launch.moment))
      ends[launch.process].push_back(launch.moment);
  });
  for (auto& [process, own] : ends) count_warm_steps(std::move(own), states.at(process));
  return states;
}

SteadyStates find_steady_states(const store::Trace& trace) {
  return find_steady_states(trace.report, [&](const auto& visit) {
    if (!trace.settings.from_start || is_block(trace.report)) return;
    trace.each_launch([&](const store::GpuWork& work) {
      visit({work.process,
             work.start,
             static_cast<double>(work.duration()),
             work.kernel,
             {work.registers, work.block[0], work.dynamic_shared}});
    });
  });
}

}  // namespace kprof::statistics
