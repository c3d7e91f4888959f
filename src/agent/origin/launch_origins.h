#pragma once

#include <sys/types.h>

#include <functional>
#include <set>
#include <unordered_map>

#include "common/wire/records.h"

namespace kprof::agent {

// Where a profiled launch comes from: the NVTX ranges and call stack of the thread that makes it.
class LaunchOrigins {
 public:
  using Ask = std::function<bool(const wire::RangeQuery&)>;
  using Send = std::function<void(const wire::Record&)>;

  // `ask` is called once for each distinct set of open ranges.
  LaunchOrigins(const wire::Settings& settings, Ask ask, Send send);

  // Whether the calling thread is within the ranges that the user selected.
  bool is_in_selected_ranges();
  // The same for any thread, with no hint to the user if it is not.
  bool is_in_selected_ranges(pid_t thread);
  // Fills in the launch's launcher, scope and stack, and sends their definitions.
  void describe(wire::Launch& launch);

 private:
  bool selects(wire::ScopeId scope);
  void look_for_range_on_other_thread();

  bool filtered_;
  bool nvtx_;
  bool call_stacks_;
  Ask ask_;
  Send send_;
  std::unordered_map<wire::ScopeId, bool> verdicts_;
  std::set<pid_t> hinted_threads_;
  std::set<std::uint32_t> triton_kernels_;  // for when a graph launches them
};

}  // namespace kprof::agent
