#pragma once

// The rows of a report that `kprof trace` wrote. docs/trace.md gives their meaning.

#include <functional>
#include <map>
#include <optional>

#include "common/base/other_apis.h"
#include "common/base/sampled.h"
#include "report/store/origins.h"

namespace kprof::store {

// Since the start of the run.
using Nanoseconds = std::int64_t;

// Names, scopes and stacks are ids for Origins; `process` and `kernel` are keys of the Report's maps.
struct TraceEvent {
  Id process = 0;
  Nanoseconds start = 0;
  Nanoseconds end = 0;
  Id name = 0;

  Nanoseconds duration() const { return end - start; }
};

// A call to CUDA, another API or the operating system. The last three are 0 for the latter.
struct HostCall : TraceEvent {
  std::int32_t thread = 0;
  Id scope = 0;
  std::uint32_t correlation = 0;  // within a process, ties a call to its GPU work
  Id stack = 0;
  Id error = 0;  // its name; 0 if the call succeeded
};

// These numbers, and WorkKind's, are in saved reports.
enum class RangeStyle { push_pop = 0, start_end = 1, mark = 2 };

struct NvtxRange : TraceEvent {
  std::int32_t thread = 0;
  Id scope = 0;  // includes the range itself
  Id domain = 0;
  RangeStyle style = RangeStyle::push_pop;
  bool closed = true;  // else it ends with its process
};

// A migration is unified memory that moves on demand; a prefetch moves because the program asked.
enum class WorkKind {
  kernel = 0,
  copy = 1,
  memset = 2,
  migration = 3,
  prefetch = 4,
  gpu_fault = 5,
  cpu_fault = 6
};

struct GpuWork : TraceEvent {
  WorkKind kind = WorkKind::kernel;
  std::uint32_t correlation = 0;
  Id kernel = 0;
  std::int32_t device = 0;  // its ordinal in the process
  std::uint32_t context = 0;
  std::uint32_t stream = 0;
  std::int64_t amount = 0;  // bytes, or faults
  Dim3 grid{};
  Dim3 block{};
  std::uint32_t registers = 0;
  std::uint32_t static_shared = 0;
  std::uint32_t dynamic_shared = 0;
  std::uint32_t graph = 0;  // 0 outside a graph
  Id source = 0;            // names of kinds of memory
  Id destination = 0;
  Origin node;                   // where a graph's kernel was captured, if that is known
  std::optional<HostCall> call;  // that which submitted it, if it was asked for and recorded

  // Of the line and the operator that it stands for. Its ranges are always those of its call.
  Origin origin() const {
    return node.scope != 0 || node.stack != 0 || !call ? node : Origin{call->scope, call->stack};
  }
  // Unified memory's own work belongs to no stream and no call.
  bool is_on_stream() const { return kind < WorkKind::migration; }
};

struct WorkQuery {
  std::vector<WorkKind> kinds;  // none stands for all
  bool with_calls = false;
  bool by_start = false;  // this sorts, in a temporary file if need be
};

// What OpenCL or OpenGL did.
struct ApiWork : TraceEvent {
  Api api = Api::opencl;
  ApiWorkKind kind = ApiWorkKind::kernel;
  std::uint32_t correlation = 0;
  Id device = 0;           // its name
  std::int32_t queue = 0;  // in OpenGL, the thread
  std::int64_t bytes = 0;
  std::optional<HostCall> call;  // that queued it, if that was recorded
};

struct MemoryChange {
  Id process = 0;
  Nanoseconds time = 0;
  std::int32_t device = 0;
  std::uint32_t context = 0;
  Id kind = 0;  // a name: Device, Managed, Pinned, ...
  std::uint64_t address = 0;
  std::int64_t bytes = 0;  // negative for a release
  std::uint32_t correlation = 0;
};

// What a whole GPU's counters counted in a few microseconds. It has no name.
struct Sample : TraceEvent {
  std::int32_t device = 0;
  sampled::Counts counts{};
};

// A process, and a device's ordinal in it.
using Gpu = std::pair<Id, std::int32_t>;

struct TraceSettings {
  bool cuda = false;
  bool nvtx = false;
  bool osrt = false;
  bool from_start = false;
  bool call_stacks = false;
  std::int64_t started_unix_ns = 0;
  bool counters = false;
  bool top = false;
  bool opencl = false;
  bool opengl = false;
  bool switches = false;
  bool cpu_samples = false;
  std::string capture_range;  // the NVTX range outside which nothing was recorded; may be empty
};

// How much of a process was recorded.
struct Coverage {
  std::uint64_t dropped_work = 0;
  std::uint64_t untimed_work = 0;
  std::uint64_t dropped_os_calls = 0;
  std::string paging_gap;  // why unified memory's migrations could not be recorded
  bool cut_short = false;
  bool profiler_started = false;
  std::uint64_t lost_samples = 0;
};

struct Thread {
  std::int32_t parent_pid = 0;
  std::string name;
};

bool is_trace(const Report& report);
bool is_top(const Report& report);

// A trace for reading. Events are streamed from the file, in no particular order unless one is named, and a
// visitor must not start the same stream again. The report must outlive it. Throws DatabaseError on finding
// the file damaged.
class Trace {
 public:
  template <class Row>
  using Visitor = std::function<void(const Row&)>;

  explicit Trace(const Report& traced);

  // Each process's calls in the order in which they began.
  void each_cuda_call(const Visitor<HostCall>& visit) const;
  void each_failed_call(const Visitor<HostCall>& visit) const;
  std::optional<HostCall> cuda_call(Id process, std::uint32_t correlation) const;
  void each_os_call(const Visitor<HostCall>& visit) const;
  void each_range(const Visitor<NvtxRange>& visit) const;
  void each_work(const WorkQuery& query, const Visitor<GpuWork>& visit) const;
  void each_api_call(Api api, const Visitor<HostCall>& visit) const;
  // By start.
  void each_api_work(Api api, const Visitor<ApiWork>& visit) const;
  // The kernels by start, with only their times, registers, first block size and dynamic shared memory. They
  // are sorted once, into a temporary file.
  void each_launch(const Visitor<GpuWork>& visit) const;
  // In order of time.
  void each_memory_change(const Visitor<MemoryChange>& visit) const;
  // Each GPU's in order of time.
  void each_sample(const Visitor<Sample>& visit) const;
  // The most that some of them could have counted, in the same order.
  void each_capacity(const Visitor<Sample>& visit) const;
  std::uint64_t sample_count() const;
  // The most that each sampled GPU could count in a nanosecond.
  std::map<Gpu, sampled::Counts> peak_rates() const;

  std::int32_t pid(Id process) const { return report.processes.at(process).pid; }
  // "NVIDIA H100 (0)"
  std::string device_name(Id process, std::int32_t ordinal) const;
  // The process ended by a signal or before it had sent everything, or kprof did.
  bool is_cut_short(Id process) const;

  const Report& report;
  const Origins origins;
  TraceSettings settings;
  std::map<Id, Coverage> coverage;  // of every process
  // By process id and thread id. Shells and launchers between kprof and a traced process have one each.
  std::map<std::pair<std::int32_t, std::int32_t>, Thread> threads;
  // By process and stream, for those that NVTX has named.
  std::map<std::pair<Id, std::uint32_t>, std::string> stream_names;

 private:
  void read_event(Columns& row, TraceEvent& event) const;
  HostCall read_call(Columns& row) const;
  void read_samples(bool capacities, const Visitor<Sample>& visit) const;

  Database& database_;
};

}  // namespace kprof::store
