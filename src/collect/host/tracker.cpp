#include "collect/host/tracker.h"

#include <unistd.h>

#include <chrono>
#include <utility>

#include "collect/host/remote_memory.h"

namespace kprof::host {
namespace {

using Wakers = BlockedCall::Wakers;

constexpr std::size_t kWaitingStackBytes = 64 << 10;
// A thread that ends another's wait ran at most this long before the other runs again.
constexpr std::uint64_t kWakingTime = 300'000;
// Or this long, if the other then waited for a core.
constexpr std::uint64_t kLongestWakingTime = 64 * kWakingTime;
// One that exits does so after its last record.
constexpr std::uint64_t kExitTime = 2'000'000;
constexpr std::size_t kRelayedWaits = 16;
// Below this, CPU time without a Python sample is the noise of sampling.
constexpr std::uint64_t kUnsampledPeriods = 10;
constexpr std::string_view kAgentThread = "kprof-agent";

}  // namespace

std::uint64_t now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void Tracker::add(const PerfRecord& record) {
  const auto known = threads_.find(record.tid);
  // Its exit was lost, if the id is given again.
  const bool is_new = known == threads_.end() || record.kind == PerfRecord::forked;
  if (known != threads_.end() && is_new) end_thread(known->second, record.time);
  // The last switch of a thread may follow its exit.
  if (is_new && record.kind != PerfRecord::forked && record.kind != PerfRecord::executed &&
      record.kind != PerfRecord::sample) {
    return;
  }
  Thread& thread = is_new ? start_thread(record) : known->second;
  Process& process = processes_.at(thread.described.pid);
  switch (record.kind) {
    case PerfRecord::sample:
      batch.events.samples.push_back({record.time, period_ns_, thread.described.id});
      batch.stacks.push_back(process.code.unwind(record.registers, record.stack));
      batch.stacks.back().is_in_kernel = record.is_in_kernel;
      return;
    case PerfRecord::leaving:
      thread.left_with = record.registers;
      return;
    case PerfRecord::switched_in:
      change_state(thread, ThreadState::running, record.time);
      thread.core = record.core;
      return;
    case PerfRecord::preempted:
      return change_state(thread, ThreadState::preempted, record.time);
    case PerfRecord::blocked:
      return change_state(thread, ThreadState::brief, record.time);
    case PerfRecord::forked:
      return;
    case PerfRecord::exited:
      return end_thread(thread, record.time);
    case PerfRecord::executed:
      end_others(thread, record.time);
      unload_all(process, record.time);
      [[fallthrough]];
    case PerfRecord::renamed:
      thread.described.name = record.name;
      return batch.events.threads.push_back(thread.described);
    case PerfRecord::mapped:
      return add_code(process, record);
  }
}

Tracker::Thread& Tracker::start_thread(const PerfRecord& record) {
  const auto [entry, is_first] = processes_.try_emplace(record.pid);
  Process& process = entry->second;
  if (const auto parent = processes_.find(record.parent_pid); is_first && parent != processes_.end()) {
    process = parent->second;
    process.threads = 0;
    for (auto& [binary, since] : process.libraries) since = record.time;
  }
  if (is_first) {
    process.leader = last_id_ + 1;
    process.parent = record.parent_pid != 0 ? record.parent_pid : getpid();
  }
  ++process.threads;
  const auto starter = threads_.find(record.parent_tid);
  const Thread thread{{++last_id_, record.pid, record.tid, process.parent,
                       starter != threads_.end() ? starter->second.described.name : "", record.time},
                      record.kind == PerfRecord::forked ? ThreadState::preempted : ThreadState::running,
                      record.time,
                      record.core};
  batch.events.threads.push_back(thread.described);
  return threads_[record.tid] = thread;
}

void Tracker::change_state(Thread& thread, ThreadState state, std::uint64_t time) {
  time = std::max(time, thread.since);
  wire::ThreadSpan span{thread.since, time, thread.described.id, thread.state, thread.core};
  // A look that ended after the wait may have seen the next one.
  if (thread.look && thread.look->time <= time) {
    explain_wait(thread, thread.look->call, span);
    batch.waits.push_back(
        {batch.events.spans.size(), std::move(thread.look->native), std::move(thread.look->python)});
  }
  // After a lost record, what it did is unknown.
  if (thread.state == ThreadState::running && state == ThreadState::running) span.state = ThreadState::other;
  if (span.state == ThreadState::running) thread.cpu_ns += time - thread.since;
  if (span.state == ThreadState::process) thread.waits_for_processes.push_back(span);
  if (thread.waits_for_processes.size() > kRelayedWaits) thread.waits_for_processes.pop_front();
  if (is_wait(state)) {
    thread.seen_cpu_ns = thread.cpu_ns;
    thread.has_waited = true;
  }
  batch.events.spans.push_back(span);
  thread.look.reset();
  thread.state = state;
  thread.since = time;
}

void Tracker::explain_wait(const Thread& waiter, const BlockedCall& call, wire::ThreadSpan& span) const {
  span.state = call.reason;
  if (span.end >= call.deadline) return;
  const bool is_own_pipe =
      call.reason == ThreadState::process && processes_.size() == 1 && last_exit_.time <= span.start;
  const std::set<wire::HostThreadId> wakers =
      likely_wakers(waiter, is_own_pipe ? Wakers::own_process : call.wakers, span.end);
  if (wakers.size() == 1) span.waker = *wakers.begin();
  if (call.reason == ThreadState::lock) follow_relay(waiter, wakers, span);
  if (span.waker != 0 && is_own_pipe) span.state = ThreadState::lock;
  if (span.waker != 0 && call.reason == ThreadState::io) span.state = ThreadState::process;
}

// Waiting for a thread that was mostly waiting for a process, as a data loader's for pinned memory does, is
// waiting for that process.
void Tracker::follow_relay(const Thread& waiter, const std::set<wire::HostThreadId>& wakers,
                           wire::ThreadSpan& wait) const {
  std::optional<wire::HostThreadId> behind;
  for (const auto& [tid, relay] : threads_) {
    if (!wakers.contains(relay.described.id) || relay.described.pid != waiter.described.pid) continue;
    std::uint64_t relayed = 0;
    std::pair<std::uint64_t, wire::HostThreadId> longest;
    for (const wire::ThreadSpan& own : relay.waits_for_processes) {
      const std::uint64_t overlap = std::max(own.end, wait.start) - std::max(own.start, wait.start);
      relayed += overlap;
      longest = std::max(longest, {overlap, own.waker});
    }
    if (2 * relayed > wait.end - wait.start && behind.value_or(0) == 0) behind = longest.second;
  }
  if (!behind) return;
  wait.state = ThreadState::process;
  wait.waker = *behind;
}

// The kernel does not say. Of the threads that could have, they are those that ran just before; or the only
// one of them that began or stopped running then. Another process counts once, as its leader.
std::set<wire::HostThreadId> Tracker::likely_wakers(const Thread& waiter, Wakers wakers,
                                                    std::uint64_t time) const {
  if (wakers == Wakers::none) return {};
  std::set<wire::HostThreadId> ran;
  std::set<wire::HostThreadId> switched;
  const auto consider = [&](std::int32_t pid, wire::HostThreadId thread, wire::HostThreadId leader,
                            bool has_switched) {
    const bool is_sibling = pid == waiter.described.pid;
    if (wakers == (is_sibling ? Wakers::other_processes : Wakers::own_process)) return;
    ran.insert(is_sibling ? thread : leader);
    if (has_switched) switched.insert(is_sibling ? thread : leader);
  };
  for (std::uint64_t reach = kWakingTime; ran.empty() && reach <= kLongestWakingTime; reach *= 4) {
    for (const auto& [tid, other] : threads_) {
      const wire::HostThread& described = other.described;
      const bool is_recent =
          other.since + reach >= time && (reach == kWakingTime || other.since > waiter.since);
      if (&other != &waiter && described.name != kAgentThread &&
          (is_recent || other.state == ThreadState::running))
        consider(described.pid, described.id, processes_.at(described.pid).leader, is_recent);
    }
    if (last_exit_.time > waiter.since && last_exit_.time + kExitTime + reach >= time)
      consider(last_exit_.pid, last_exit_.thread, last_exit_.leader, true);
  }
  return switched.size() == 1 ? switched : ran;
}

void Tracker::end_thread(Thread& thread, std::uint64_t time) {
  change_state(thread, ThreadState::other, time);
  thread.described.end = thread.since;
  batch.events.threads.push_back(thread.described);
  const auto process = processes_.find(thread.described.pid);
  last_exit_ = {time, process->first, thread.described.id, process->second.leader};
  threads_.erase(std::int32_t{thread.described.tid});
  if (--process->second.threads > 0) return;
  unload_all(process->second, time);
  processes_.erase(process);
}

// A thread that starts a program takes its process's id, and its own gets no exit.
void Tracker::end_others(const Thread& survivor, std::uint64_t time) {
  for (auto next = threads_.begin(); next != threads_.end();) {
    Thread& other = next++->second;
    if (&other != &survivor && other.described.pid == survivor.described.pid) end_thread(other, time);
  }
}

void Tracker::add_code(Process& process, const PerfRecord& record) {
  const bool is_file = record.name.starts_with('/') && !record.name.starts_with("//");
  Binary* binary = nullptr;
  if (is_file || record.name == "[vdso]") {
    const FileStamp stamp = stamp_of(record.name);
    binary = &binaries_.try_emplace({record.name, stamp}, record.name, stamp).first->second;
  }
  process.code.map(record.address, {record.address + record.length, record.offset, binary});
  if (!is_file) return;
  process.libraries.try_emplace(binary, record.time);
  if (!process.python) process.python = PythonProcess::in(*binary, record.address, record.offset);
}

void Tracker::unload_all(Process& process, std::uint64_t time) {
  for (const auto& [binary, since] : std::exchange(process.libraries, {})) {
    batch.events.libraries.push_back({since, std::max(since, time), process.leader});
    batch.libraries.push_back(binary);
  }
  process.code = {};
  process.python.reset();
}

PythonStack Tracker::python_stack(const Thread& thread) {
  const pid_t pid = thread.described.pid;
  std::optional<PythonProcess>& python = processes_.at(pid).python;
  return python ? python->stack_of(pid, thread.described.tid, round_) : PythonStack();
}

void Tracker::look_at_waits() {
  ++round_;
  for (auto& [tid, thread] : threads_) {
    if (thread.state != ThreadState::brief || thread.look) continue;
    const pid_t pid = thread.described.pid;
    const std::optional<BlockedCall> call = blocked_call_of(pid, tid);
    if (!call) continue;
    NativeStack native;
    if (call->registers) {
      const std::uint64_t bottom = call->registers->stack;
      native = processes_.at(pid).code.unwind(
          thread.left_with.stack == bottom ? thread.left_with : *call->registers,
          RemoteBytes(pid, bottom, kWaitingStackBytes).bytes);
    }
    PythonStack python = python_stack(thread);
    thread.look = {now(), *call, std::move(native), std::move(python)};
  }
}

void Tracker::sample_python() {
  ++round_;
  for (auto& [tid, thread] : threads_) {
    const std::uint64_t time = now();
    const bool is_running = thread.state == ThreadState::running;
    const std::uint64_t cpu_ns = thread.cpu_ns + (is_running ? time - thread.since : 0);
    if (is_wait(thread.state) || cpu_ns <= thread.seen_cpu_ns) continue;
    std::uint64_t weight = cpu_ns - std::exchange(thread.seen_cpu_ns, cpu_ns);
    // A burst's first sample also stands for its unseen end, and for the like bursts that were missed.
    if (std::exchange(thread.has_waited, false) && is_running) weight = std::max(weight, python_period_ns_);
    const auto add = [&, &own = thread](std::uint64_t sampled_ns, PythonStack stack) {
      own.sampled_cpu_ns += sampled_ns;
      batch.events.python_samples.push_back({time, sampled_ns, own.described.id});
      batch.python_stacks.push_back(std::move(stack));
    };
    PythonStack stack = python_stack(thread);
    if (stack.frames.empty()) {
      thread.sampled_cpu_ns = cpu_ns;
      continue;
    }
    add(weight, std::move(stack));
    if (cpu_ns > thread.sampled_cpu_ns + kUnsampledPeriods * python_period_ns_)
      add(cpu_ns - thread.sampled_cpu_ns, {.is_whole = false});
  }
}

void Tracker::finish(std::uint64_t time) {
  for (auto& [tid, thread] : threads_) change_state(thread, ThreadState::other, time);
  for (auto& [pid, process] : processes_) unload_all(process, time);
}

}  // namespace kprof::host
