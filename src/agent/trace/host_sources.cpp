#include "agent/trace/tracer.h"

#include <filesystem>

#include "agent/host/process.h"
#include "agent/host/threads.h"
#include "agent/origin/journal.h"

namespace kprof::agent {
namespace {

std::string first_line(const std::string& path) {
  const std::string text = read_proc_file(path);
  return text.substr(0, text.find('\n'));
}

pid_t parent_of(pid_t process) {
  constexpr std::string_view kField = "\nPPid:";
  const std::string status = read_proc_file("/proc/" + std::to_string(process) + "/status");
  const std::size_t field = status.find(kField);
  if (field == std::string::npos) return 0;
  return static_cast<pid_t>(std::strtol(&status[field + kField.size()], nullptr, 10));
}

class TaskSource : public EventSource {
 public:
  explicit TaskSource(pid_t kprof) : kprof_(kprof) {}

  // The shells and launchers between kprof and this process have no agent to speak for them.
  bool start() override {
    for (pid_t process = getppid(); process > 1 && process != kprof_; process = parent_of(process)) {
      wire::Task task{process, process, parent_of(process),
                      first_line("/proc/" + std::to_string(process) + "/comm")};
      Journal::open()->events.tasks.push_back(std::move(task));
    }
    drain();
    return true;
  }

  void drain() override {
    std::error_code error;
    for (std::filesystem::directory_iterator task("/proc/self/task", error), end; !error && task != end;
         task.increment(error)) {
      const std::string name = first_line(task->path() / "comm");
      if (name.empty() || name == kAgentThreadName) continue;
      Journal::open()->note_thread(std::stoi(task->path().filename()), name);
    }
  }

 private:
  pid_t kprof_;
};

class OsCallSource : public EventSource {
 public:
  OsCallSource(const Tracer& tracer, const KprofOsCalls& calls) : tracer_(tracer), calls_(calls) {}

  // As often as can be, since the ring drops calls once it is full.
  std::chrono::milliseconds drain_interval() const override { return {}; }

  void drain() override {
    const std::lock_guard lock(taking_);
    // Calls that arrive meanwhile wait for the next time, or this might never end.
    const std::uint64_t until = now();
    for (KprofOsCall call{}; call.end < until && calls_.take(&call);) {
      if (!tracer_.spans.has_time(call.start) || tracer_.is_own_code(call.caller)) continue;
      const Journal::Access journal = Journal::open();
      Dictionary& dictionary = journal->dictionary;
      journal->events.os_calls.push_back({call.start, call.end, dictionary.name(call.name), call.thread, 0,
                                          dictionary.join(call.process_scope, call.thread_scope)});
    }
    const std::uint64_t dropped = calls_.take_dropped();
    if (tracer_.spans.is_on()) Journal::open()->events.dropped_os_calls += dropped;
  }

 private:
  const Tracer& tracer_;
  const KprofOsCalls& calls_;
  std::mutex taking_;
};

}  // namespace

EventSource& new_task_source(pid_t kprof) { return *new TaskSource(kprof); }

EventSource& new_os_call_source(const Tracer& tracer, const KprofOsCalls& calls) {
  return *new OsCallSource(tracer, calls);
}

}  // namespace kprof::agent
