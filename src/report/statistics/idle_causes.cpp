#include "report/statistics/idle_causes.h"

#include <algorithm>
#include <cmath>

#include "common/base/text.h"
#include "common/base/units.h"
#include "report/statistics/interruptions.h"

namespace kprof::statistics {
namespace {

constexpr std::size_t kCausesSaid = 3;
constexpr double kLeastShareSaid = 0.05;

// The times in which one GPU waited for one thread, in order.
class Gaps {
 public:
  void add(Nanoseconds start, Nanoseconds end) { gaps_.push_back({start, end, before(INT64_MAX)}); }
  Nanoseconds within(Nanoseconds start, Nanoseconds end) const { return before(end) - before(start); }

 private:
  struct Gap {
    Nanoseconds start;
    Nanoseconds end;
    Nanoseconds earlier;  // the length of those before it
  };

  Nanoseconds before(Nanoseconds time) const {
    const auto next = std::ranges::upper_bound(gaps_, time, {}, &Gap::start);
    return next == gaps_.begin() ? 0 : next[-1].earlier + std::min(time, next[-1].end) - next[-1].start;
  }

  std::vector<Gap> gaps_;
};

struct Launcher {
  std::map<store::Gpu, Gaps> gaps;
  Nanoseconds running = 0;                        // within them, as are the samples
  std::array<std::map<Id, double>, 2> samples{};  // by stack: native, and Python's

  Nanoseconds within(Nanoseconds start, Nanoseconds end) const {
    Nanoseconds time = 0;
    for (const auto& [gpu, own] : gaps) time += own.within(start, end);
    return time;
  }
};

template <class Map>
auto heaviest(const Map& times) {
  return *std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; });
}

// Sums times by state and place. Running time is summed by function, and named for its busiest line.
class Causes {
 public:
  explicit Causes(const store::Host& host) : host_(host) {}

  void add(ThreadState state, Id stack, Id waker, Nanoseconds time) { raw_[{state, stack, waker}] += time; }

  std::vector<IdleCause> conclude() const {
    std::map<std::pair<ThreadState, std::string>, Sum> sums;
    for (const auto& [key, time] : raw_) {
      const auto [state, stack, waker] = key;
      Place place = place_of(host_, stack);
      const std::string exact = describe(place);
      if (state == ThreadState::running) place.frame.line = 0;
      Sum& sum = sums[{state, describe(place)}];
      sum.time += time;
      sum.places[exact] += time;
      if (waker != 0) sum.wakers[waker] += time;
    }
    std::vector<IdleCause> causes;
    causes.reserve(sums.size());
    for (const auto& [key, sum] : sums)
      causes.push_back({sum.time, key.first, heaviest(sum.places).first, waker_of(sum)});
    return causes;
  }

 private:
  struct Sum {
    Nanoseconds time = 0;
    std::map<std::string, Nanoseconds> places;
    std::map<Id, Nanoseconds> wakers;
  };

  std::string waker_of(const Sum& sum) const {
    if (sum.wakers.empty()) return "";
    if (const auto [id, time] = heaviest(sum.wakers); 5 * time >= 4 * sum.time) {
      const store::HostThread& waker = host_.threads.at(id);
      return fmt::format("{} ({} {})", waker.name, waker.tid == waker.pid ? "process" : "thread", waker.tid);
    }
    std::map<std::string, Nanoseconds> by_name;
    for (const auto& [id, time] : sum.wakers) by_name[host_.threads.at(id).name] += time;
    const auto [name, time] = heaviest(by_name);
    return 2 * time >= sum.time ? name : "";
  }

  const store::Host& host_;
  std::map<std::tuple<ThreadState, Id, Id>, Nanoseconds> raw_;
};

struct FoundGaps {
  Nanoseconds total = 0;
  Nanoseconds queued = 0;  // after the call had returned
  std::set<store::Gpu> gpus;
  std::map<Id, Launcher> launchers;
};

FoundGaps find_gaps(const Selection& events, const store::Host& host, Nanoseconds from, Nanoseconds to) {
  struct Sweep {
    Nanoseconds busy_until = INT64_MIN;
    bool is_interrupted = true;
  };
  FoundGaps found;
  std::map<store::Gpu, Sweep> sweeps;
  Interruptions interruptions(events);
  using enum store::WorkKind;
  Selection(events.trace, {.pids = events.filter.pids})
      .each_work({{kernel, copy, memset}, true, true}, [&](const store::GpuWork& work) {
        const store::Gpu gpu{work.process, work.device};
        Sweep& sweep = sweeps[gpu];
        const bool is_in_ranges = interruptions.is_in_ranges(work);
        const bool counts = !interruptions.follows_stop(work) && !sweep.is_interrupted && is_in_ranges;
        const Nanoseconds start = std::max(sweep.busy_until, from);
        const Nanoseconds end = std::min(work.start, to);
        sweep = {std::max(sweep.busy_until, work.end), !is_in_ranges};
        if (!counts || start >= end) return;
        found.total += end - start;
        found.gpus.insert(gpu);
        if (!work.call) return;
        const Nanoseconds launched = std::clamp(work.call->end, start, end);
        found.queued += end - launched;
        if (launched > start) found.launchers[host.thread_of(*work.call)].gaps[gpu].add(start, launched);
      });
  return found;
}

bool is_within_python(const store::Frame& frame) {
  return frame.function.starts_with("_PyEval_") || frame.function == "[unknown callers]";
}

// A package's thread, as PyTorch's for the backward pass, works for the line of Python that waits for it
// within a package's function.
class Errands {
 public:
  Errands(const store::Host& host, const FoundGaps& found) : host_(host) {
    host.each_span([&](const store::ThreadSpan& wait) {
      if (wait.python_stack == 0) return;
      runs_python_.insert(wait.thread);
      if (wait.state == ThreadState::lock && found.launchers.contains(wait.waker))
        waits_[{wait.waker, wait.end}] = wait;
    });
    host.each_sample([&](const store::CpuSample& sample) {
      if (sample.is_python) runs_python_.insert(sample.thread);
    });
  }

  // The stack that says most about a thread which had this native one at the time.
  Id stack_for(Id thread, Nanoseconds time, Id native) {
    const auto wait = waits_.upper_bound({thread, time});
    if (wait == waits_.end() || wait->second.waker != thread || wait->second.start > time) return native;
    const Id waiting = wait->second.python_stack;
    const auto [known, added] = is_errand_.try_emplace({thread, native, waiting});
    if (added)
      known->second =
          is_in_libraries(thread, host_.stack(native)) && !place_of(host_, waiting).callee.empty();
    return known->second ? waiting : native;
  }

 private:
  bool is_in_libraries(Id thread, const std::vector<store::Frame>& frames) const {
    if (runs_python_.contains(thread) && (frames.empty() || std::ranges::any_of(frames, is_within_python)))
      return false;
    return std::ranges::none_of(frames, [](const store::Frame& frame) {
      return !frame.module.empty() && store::is_users_own(frame);
    });
  }

  const store::Host& host_;
  std::set<Id> runs_python_;
  std::map<std::pair<Id, Nanoseconds>, store::ThreadSpan> waits_;  // by waker and end
  std::map<std::tuple<Id, Id, Id>, bool> is_errand_;
};

// Python's samples take the place of the native ones that may lie within its interpreter.
std::map<Id, double> merge_samples(const store::Host& host, const Launcher& launcher) {
  const auto& [native, python] = launcher.samples;
  if (native.empty() || python.empty()) return native.empty() ? python : native;
  std::map<Id, double> merged;
  double within_python = 0;
  for (const auto& [stack, weight] : native) {
    (std::ranges::any_of(host.stack(stack), is_within_python) ? within_python : merged[stack]) += weight;
  }
  if (within_python == 0) return merged;
  double all = 0;
  for (const auto& [stack, weight] : python) all += weight;
  for (const auto& [stack, weight] : python) merged[stack] += weight * within_python / all;
  return merged;
}

struct Words {
  const char* doing;
  const char* advice;
};

constexpr const char* kSeeTable = "The table gpu_idle_sum has every cause.";
constexpr std::array<Words, kThreadStateNames.size()> kWords{{
    {"running", "Do that work ahead on another thread or process, do less of it, or launch a graph."},
    {"ready to run with no core free", "Give the program more cores, or start fewer threads and workers."},
    {"waiting on a lock or a thread",
     "Find what it waits for in cpu_thread_trace, and start that earlier or shorten it."},
    {"waiting for the GIL", "Move the other threads' Python into processes."},
    {"waiting for another process",
     "Make that process faster, or add more of them, as a data loader's num_workers does."},
    {"waiting for I/O",
     "If it waits for data, read ahead or write behind on another thread. An event loop also waits so for "
     "its timers."},
    {"sleeping", "Remove the sleep. If a library sleeps there, it is polling: speed up what it waits for."},
    {"waiting in the GPU's driver",
     "cuda_api_sum names the calls. Allocate, load and synchronise outside the loop."},
    {"waiting in the kernel", kSeeTable},
    {"in waits too brief to look into", "--trace osrt names the calls that block."},
}};

const Words& words_for(ThreadState state) { return kWords.at(static_cast<std::size_t>(state)); }

}  // namespace

IdleTime explain_idle_time(const Selection& events, Nanoseconds from, Nanoseconds to) {
  const store::Host host(events.trace);
  if (host.runs.empty()) return {};
  FoundGaps found =
      find_gaps(events, host, std::max(from, events.filter.from), std::min(to, events.filter.to));
  Causes causes(host);
  Errands errands(host, found);
  host.each_span([&](const store::ThreadSpan& span) {
    const auto launcher = found.launchers.find(span.thread);
    const Nanoseconds time =
        launcher != found.launchers.end() ? launcher->second.within(span.start, span.end) : 0;
    if (time == 0) return;
    if (span.state == ThreadState::running) {
      launcher->second.running += time;
    } else {
      const Id stack =
          span.python_stack != 0 ? span.python_stack : errands.stack_for(span.thread, span.start, span.stack);
      causes.add(span.state, stack, span.waker, time);
    }
  });
  host.each_sample([&](const store::CpuSample& sample) {
    const auto launcher = found.launchers.find(sample.thread);
    if (launcher == found.launchers.end()) return;
    const Nanoseconds weight = launcher->second.within(sample.time, sample.time + 1) * sample.cpu_ns;
    if (weight <= 0) return;
    const Id stack =
        sample.is_python ? sample.stack : errands.stack_for(sample.thread, sample.time, sample.stack);
    launcher->second.samples[sample.is_python ? 1 : 0][stack] += static_cast<double>(weight);
  });
  for (const auto& [thread, launcher] : found.launchers) {
    double unshared = 0;
    const std::map<Id, double> samples = merge_samples(host, launcher);
    for (const auto& [stack, weight] : samples) unshared += weight;
    Nanoseconds rest = launcher.running;
    for (const auto& [stack, weight] : samples) {
      const Nanoseconds share = std::llround(static_cast<double>(rest) * std::min(weight / unshared, 1.0));
      causes.add(ThreadState::running, stack, 0, share);
      rest -= share;
      unshared -= weight;
    }
    if (rest > 0) causes.add(ThreadState::running, 0, 0, rest);
  }
  IdleTime idle{found.total, found.gpus.size(), causes.conclude()};
  Nanoseconds unexplained = found.total - found.queued;
  for (const IdleCause& cause : idle.causes) unexplained -= cause.time;
  idle.causes.push_back({found.queued, std::nullopt, "after the work had been launched"});
  idle.causes.push_back({unexplained, std::nullopt, "before its thread began, or not recorded"});
  std::erase_if(idle.causes, [](const IdleCause& cause) { return cause.time <= 0; });
  std::ranges::stable_sort(idle.causes, std::greater(), &IdleCause::time);
  return idle;
}

std::string describe(const IdleTime& idle) {
  std::vector<std::string> parts;
  for (const IdleCause& cause : idle.causes) {
    const double share = static_cast<double>(cause.time) / static_cast<double>(idle.total);
    if (parts.size() == kCausesSaid || (!parts.empty() && share < kLeastShareSaid)) break;
    std::string text =
        format_fixed(100 * share, 0) + "% " + (cause.state ? words_for(*cause.state).doing : cause.place);
    if (!cause.waker.empty()) text += ", probably for " + cause.waker + (cause.place.empty() ? "" : ",");
    if (cause.state && !cause.place.empty()) text += " in " + cause.place;
    parts.push_back(std::move(text));
  }
  if (parts.empty()) return "";
  return "Of all the GPU's gaps, " + format_scaled(static_cast<double>(idle.total), "ns", 1) +
         (idle.gpus > 1 ? fmt::format(" summed over {} processes or GPUs", idle.gpus) : "") +
         ", the launching thread spent " + joined(parts, "; ") + ".";
}

const char* advice_for(const IdleTime& idle) {
  const std::optional<ThreadState> state = idle.causes.front().state;
  return state ? words_for(*state).advice : kSeeTable;
}

}  // namespace kprof::statistics
