#include "report/store/host.h"

#include "report/store/checks.h"

namespace kprof::store {
namespace {

constexpr int kDeepestStack = 1024;

}  // namespace

Host::Host(const Trace& trace) : trace_(trace), database_(trace.report.database()) {
  database_.each_row("SELECT id, host, cores, sees_kernel, lost FROM host_runs", [&](Columns& row) {
    HostRun& run = runs[row.integer()];
    row.into(run.host, run.cores, run.sees_kernel, run.lost);
  });
  const auto read_thread = [&](Columns& row) {
    const Id id = row.integer();
    HostThread& thread = threads[id];
    row.into(thread.run, thread.pid, thread.tid, thread.parent_pid, thread.name, thread.start, thread.end);
    require_possible(runs.contains(thread.run) && are_times(thread.start, thread.end.value_or(thread.start)));
    by_tid_.emplace(thread.tid, id);
  };
  database_.each_row(
      "SELECT id, run, pid, tid, parent_pid, name, start_ns, end_ns FROM host_threads ORDER BY id",
      read_thread);
}

void Host::each_span(const Visitor<ThreadSpan>& visit) const {
  const Id stack_count = std::ssize(stacks());
  const auto read = [&](Columns& row) {
    ThreadSpan span;
    row.into(span.thread, span.start, span.end, span.core, span.stack, span.python_stack, span.waker);
    span.state = read_enum(row, ThreadState::brief);
    require_possible(threads.contains(span.thread) && (span.waker == 0 || threads.contains(span.waker)) &&
                     are_times(span.start, span.end) && std::min(span.stack, span.python_stack) >= 0 &&
                     std::max(span.stack, span.python_stack) < stack_count);
    visit(span);
  };
  database_.each_row(
      "SELECT thread, start_ns, end_ns, core, stack, python_stack, waker, state FROM host_spans ORDER BY "
      "rowid",
      read);
}

void Host::each_sample(const Visitor<CpuSample>& visit) const {
  const Id stack_count = std::ssize(stacks());
  database_.each_row("SELECT thread, time_ns, cpu_ns, stack, is_python FROM host_samples", [&](Columns& row) {
    CpuSample sample;
    row.into(sample.thread, sample.time, sample.cpu_ns, sample.stack, sample.is_python);
    require_possible(threads.contains(sample.thread) && are_times(0, sample.cpu_ns) && sample.stack > 0 &&
                     sample.stack < stack_count);
    visit(sample);
  });
}

void Host::each_library(const Visitor<LoadedLibrary>& visit) const {
  database_.each_row(
      "SELECT thread, start_ns, end_ns, path FROM host_libraries ORDER BY start_ns", [&](Columns& row) {
        LoadedLibrary library;
        row.into(library.thread, library.start, library.end, library.path);
        require_possible(threads.contains(library.thread) && are_times(library.start, library.end));
        visit(library);
      });
}

void Host::each_system_use(const Visitor<SystemUse>& visit) const {
  database_.each_row("SELECT run, start_ns, end_ns, busy_ns FROM host_use", [&](Columns& row) {
    SystemUse use;
    row.into(use.run, use.start, use.end, use.busy_ns);
    require_possible(runs.contains(use.run) && are_times(use.start, use.end) && are_times(0, use.busy_ns));
    visit(use);
  });
}

const std::vector<HostStack>& Host::stacks() const {
  if (!stacks_.empty()) return stacks_;
  std::vector<HostStack> read{HostStack{}};
  std::vector<int> depths{0};
  database_.each_row("SELECT id, caller, function, module, file, line FROM host_stacks ORDER BY id",
                     [&](Columns& row) {
                       const Id id = row.integer();
                       HostStack stack;
                       row.into(stack.caller, stack.function, stack.module, stack.file, stack.line);
                       require_possible(id == std::ssize(read) && stack.caller >= 0 && stack.caller < id &&
                                        depths[stack.caller] < kDeepestStack);
                       depths.push_back(depths[stack.caller] + 1);
                       read.push_back(stack);
                     });
  return stacks_ = std::move(read);
}

Frame Host::frame(Id stack) const {
  const HostStack& own = stacks().at(stack);
  const Origins& origins = trace_.origins;
  return {origins.name(own.function), origins.name(own.file), own.line,
          origins.name(own.module != 0 ? own.module : own.file)};
}

std::vector<Frame> Host::stack(Id id) const {
  std::vector<Frame> frames;
  for (; id != 0; id = caller_of(id)) frames.push_back(frame(id));
  return frames;
}

// Linux gives an id again once its thread has ended.
Id Host::find_thread(const std::string& host, std::int32_t pid, std::int32_t tid, Nanoseconds time) const {
  Id found = 0;
  for (auto [entry, end] = by_tid_.equal_range(tid); entry != end; ++entry) {
    const HostThread& thread = threads.at(entry->second);
    if (thread.pid == pid && thread.start <= time && runs.at(thread.run).host == host) found = entry->second;
  }
  return found;
}

Id Host::thread_of(const HostCall& call) const {
  const Process& process = trace_.report.processes.at(call.process);
  return find_thread(process.host, process.pid, call.thread, call.start);
}

Id Host::leader_of(Id thread) const {
  const HostThread& own = threads.at(thread);
  const Id leader = find_thread(runs.at(own.run).host, own.pid, own.pid, own.start);
  return leader != 0 ? leader : thread;
}

}  // namespace kprof::store
