#pragma once

// What a traced program's threads did on the CPU. docs/cpu.md gives the meaning.

#include "common/base/thread_state.h"
#include "report/store/trace.h"

namespace kprof::store {

// One run's host. A merged report has several.
struct HostRun {
  std::string host;
  std::uint32_t cores = 0;
  bool sees_kernel = false;  // else time in the kernel has no native samples
  std::uint64_t lost = 0;    // records
};

struct HostThread {
  Id run = 0;
  std::int32_t pid = 0;
  std::int32_t tid = 0;
  std::int32_t parent_pid = 0;
  std::string name;
  Nanoseconds start = 0;
  std::optional<Nanoseconds> end;  // absent if it outlived the trace
};

// A stack is its innermost frame, and that frame's caller. The three in the middle are names.
struct HostStack {
  Id caller = 0;
  Id function = 0;
  Id module = 0;  // 0 for Python
  Id file = 0;
  std::uint32_t line = 0;
};

struct ThreadSpan {
  Id thread = 0;
  Nanoseconds start = 0;
  Nanoseconds end = 0;
  ThreadState state = ThreadState::running;
  std::uint32_t core = 0;  // on which it ran, or last ran
  Id stack = 0;            // these three of a wait
  Id python_stack = 0;
  Id waker = 0;  // the thread that probably ended it
};

struct CpuSample {
  Id thread = 0;
  Nanoseconds time = 0;
  Nanoseconds cpu_ns = 0;  // that it stands for
  Id stack = 0;
  bool is_python = false;
};

struct LoadedLibrary {
  Id thread = 0;  // the first of its process
  Nanoseconds start = 0;
  Nanoseconds end = 0;
  Id path = 0;
};

struct SystemUse {
  Id run = 0;
  Nanoseconds start = 0;
  Nanoseconds end = 0;
  Nanoseconds busy_ns = 0;  // summed over the cores
};

// For reading, as a Trace is, which must outlive it. Throws DatabaseError on finding the file damaged.
class Host {
 public:
  template <class Row>
  using Visitor = Trace::Visitor<Row>;

  explicit Host(const Trace& trace);

  // Each thread's come in order of time.
  void each_span(const Visitor<ThreadSpan>& visit) const;
  void each_sample(const Visitor<CpuSample>& visit) const;
  void each_library(const Visitor<LoadedLibrary>& visit) const;
  void each_system_use(const Visitor<SystemUse>& visit) const;

  // Innermost first.
  std::vector<Frame> stack(Id id) const;
  Frame frame(Id stack) const;
  Id caller_of(Id stack) const { return stacks().at(stack).caller; }
  // That which made a traced call; 0 if it is unknown.
  Id thread_of(const HostCall& call) const;
  // The first thread of its process.
  Id leader_of(Id thread) const;

  std::map<Id, HostRun> runs;
  std::map<Id, HostThread> threads;

 private:
  const std::vector<HostStack>& stacks() const;
  Id find_thread(const std::string& host, std::int32_t pid, std::int32_t tid, Nanoseconds time) const;

  const Trace& trace_;
  Database& database_;
  std::multimap<std::int32_t, Id> by_tid_;
  mutable std::vector<HostStack> stacks_;
};

}  // namespace kprof::store
