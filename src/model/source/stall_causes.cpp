#include "model/source/stall_causes.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <unordered_set>

namespace kprof::source {
namespace {

using Indexes = std::vector<std::size_t>;

// Keeps the time linear in the length of the code. Compilers put a load far closer to its use.
constexpr std::size_t kFarthestSearch = 4096;

// The instruction that causes one of these has been issued, so the warp is found at the next.
constexpr std::array<std::string_view, 5> kCausedByPrevious = {"barrier", "membar", "sleeping", "wait",
                                                               "branch_resolving"};

bool goes_through_l1(Kind kind) {
  return kind == Kind::global || kind == Kind::local || kind == Kind::atomic || kind == Kind::texture ||
         kind == Kind::async_copy || kind == Kind::async_commit;
}

class Tracer {
 public:
  Tracer(const std::vector<Operation>& code, const Activities& activities)
      : code_(code), work_(code.size()), predecessors_(code.size()) {
    for (const auto& [index, activity] : activities) {
      const store::Executions& run = activity.executions;
      if (run.warps > 0)
        work_[index] = run.threads > 0 ? std::max({run.warps, run.sectors, run.wavefronts}) : 1;
    }
    if (std::ranges::count(work_, 0) == std::ssize(work_)) std::ranges::fill(work_, 1);
    for (std::size_t index = 0; index < code.size(); ++index) {
      if (work_[index] == 0) continue;
      if (code[index].falls_through && index + 1 < code.size()) predecessors_[index + 1].push_back(index);
      if (const auto target = code[index].target) predecessors_[*target].push_back(index);
    }
  }

  Indexes causes(std::size_t waiter, std::string_view reason) const {
    if (reason == "long_scoreboard") return holders(waiter, true);
    if (reason == "short_scoreboard") return holders(waiter, false);
    return std::ranges::count(kCausedByPrevious, reason) > 0 ? predecessors_[waiter] : Indexes();
  }

  // Rounds so that the parts add up.
  std::vector<std::uint64_t> split(std::uint64_t samples, const Indexes& causes) const {
    __uint128_t all_work = 0;
    for (const std::size_t cause : causes) all_work += work_[cause];
    std::vector<std::uint64_t> parts;
    parts.reserve(causes.size());
    for (const std::size_t cause : causes) {
      parts.push_back(all_work == 0 ? samples : static_cast<__uint128_t>(samples) * work_[cause] / all_work);
      samples -= parts.back();
      all_work -= work_[cause];
    }
    return parts;
  }

 private:
  Indexes holders(std::size_t waiter, bool long_wait) const {
    Indexes fitting;
    Indexes others;
    for (Scoreboards board = 1; board <= code_[waiter].awaits; board <<= 1) {
      if ((code_[waiter].awaits & board) == 0) continue;
      for (const std::size_t holder : holders_of(board, waiter)) {
        const bool is_long =
            goes_through_l1(code_[holder].kind) && (code_[holder].holds_for_result & board) != 0;
        Indexes& list = is_long == long_wait ? fitting : others;
        if (code_[holder].kind != Kind::async_commit || !add_copies_before(holder, list))
          list.push_back(holder);
      }
    }
    return fitting.empty() ? others : fitting;
  }

  // Walks back along every path that ran, as far as the last time the scoreboard was free.
  Indexes holders_of(Scoreboards board, std::size_t waiter) const {
    Indexes found;
    Indexes queue = predecessors_[waiter];
    std::unordered_set<std::size_t> seen;
    for (std::size_t next = 0; next < queue.size() && seen.size() < kFarthestSearch; ++next) {
      const std::size_t index = queue[next];
      if (!seen.insert(index).second) continue;
      const Operation& operation = code_[index];
      if (((operation.holds_for_result | operation.holds_for_operands) & board) != 0) found.push_back(index);
      if ((operation.drains & board) != 0) continue;
      queue.insert(queue.end(), predecessors_[index].begin(), predecessors_[index].end());
    }
    return found;
  }

  // A commit holds the scoreboard on behalf of the asynchronous copies since the one before.
  bool add_copies_before(std::size_t commit, Indexes& list) const {
    const std::size_t before = list.size();
    for (std::size_t back = 1; back <= commit && back < kFarthestSearch; ++back) {
      const std::size_t index = commit - back;
      if (code_[index].kind == Kind::async_commit) break;
      if (code_[index].kind == Kind::async_copy && work_[index] > 0) list.push_back(index);
    }
    return list.size() > before;
  }

  const std::vector<Operation>& code_;
  std::vector<std::uint64_t> work_;  // 0 for an instruction that is known not to have run
  std::vector<Indexes> predecessors_;
};

}  // namespace

void trace_stalls(const std::vector<Operation>& code, Activities& activities) {
  const Tracer tracer(code, activities);
  // Adding to a map leaves its iterators valid, and what is added has no waiting samples.
  for (auto& [waiter, activity] : activities) {
    for (auto& [reason, samples] : activity.stalls) {
      if (samples.waiting == 0) continue;
      const Indexes causes = tracer.causes(waiter, reason);
      if (causes.empty()) samples.caused += samples.waiting;
      const std::vector<std::uint64_t> parts = tracer.split(samples.waiting, causes);
      for (std::size_t part = 0; part < parts.size(); ++part) {
        if (parts[part] > 0) activities[causes[part]].stalls[reason].caused += parts[part];
      }
    }
  }
}

}  // namespace kprof::source
