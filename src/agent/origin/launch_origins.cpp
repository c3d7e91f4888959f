#include "agent/origin/launch_origins.h"

#include "agent/host/process.h"
#include "agent/origin/journal.h"
#include "common/base/text.h"

namespace kprof::agent {

LaunchOrigins::LaunchOrigins(const wire::Settings& settings, Ask ask, Send send)
    : filtered_(settings.range_filter),
      nvtx_(settings.nvtx),
      call_stacks_(settings.call_stacks),
      ask_(std::move(ask)),
      send_(std::move(send)) {
  if (settings.shared_push_pop) Journal::open()->ranges.share_stacks();
}

bool LaunchOrigins::selects(wire::ScopeId scope) {
  if (const auto known = verdicts_.find(scope); known != verdicts_.end()) return known->second;
  const wire::RangeQuery query{Journal::open()->dictionary.ranges_of(scope)};
  return verdicts_[scope] = ask_(query);
}

bool LaunchOrigins::is_in_selected_ranges(pid_t thread) {
  if (!filtered_) return true;
  const wire::ScopeId scope = Journal::open()->scope_of(thread);
  return selects(scope);
}

bool LaunchOrigins::is_in_selected_ranges() {
  if (!filtered_ || is_in_selected_ranges(this_thread())) return true;
  if (!hinted_threads_.contains(this_thread())) look_for_range_on_other_thread();
  return false;
}

void LaunchOrigins::look_for_range_on_other_thread() {
  // What this thread's scope would be, were each other thread's ranges its own.
  std::vector<wire::ScopeId> borrowed;
  {
    const Journal::Access journal = Journal::open();
    const wire::ScopeId own = journal->ranges.thread_scope(this_thread());
    for (const pid_t thread : journal->ranges.threads()) {
      if (journal->ranges.thread_scope(thread) != own)
        borrowed.push_back(journal->dictionary.join(journal->scope_of(thread), own));
    }
  }
  for (const wire::ScopeId scope : borrowed) {
    if (!selects(scope)) continue;
    hinted_threads_.insert(this_thread());
    const std::string name = read_proc_file("/proc/thread-self/comm");
    send_(wire::Notice{wire::NoticeKind::range_on_other_thread,
                       name.substr(0, name.find('\n')) + " (thread " + std::to_string(this_thread()) + ")"});
    return;
  }
}

void LaunchOrigins::describe(wire::Launch& launch) {
  const std::vector<PythonFrame> frames = python_frames();
  if (!frames.empty() && contains(frames.front().describe().file, "/triton/"))
    triton_kernels_.insert(launch.kernel);
  launch.by_triton = triton_kernels_.contains(launch.kernel);
  if (!nvtx_ && !call_stacks_) return;
  if (call_stacks_) follow_torch_operators();
  const CallStack stack = call_stacks_ ? whole_stack() : CallStack();
  wire::Events definitions;
  {
    const Journal::Access journal = Journal::open();
    launch.scope = journal->scope_of(this_thread());
    launch.stack = journal->dictionary.stack(stack);
    journal->dictionary.take_new(definitions);
  }
  if (!definitions.is_empty()) send_(std::move(definitions));
}

}  // namespace kprof::agent
