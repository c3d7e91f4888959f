#pragma once

// The statistics of a trace, as tables that any format can show.

#include <span>
#include <variant>

#include "report/statistics/selection.h"

namespace kprof::statistics {

struct Column {
  std::string title;
  int decimals = 0;  // with which a double is shown
  // An id is a number that is no quantity; a name says what the row is about, in text of any length.
  enum { amount, id, name } holds = amount;
};

// Innermost frame first.
using CallStack = std::vector<std::string>;
// The first alternative is for what does not apply. A kernel belongs to the report.
using Cell =
    std::variant<std::monostate, std::int64_t, double, std::string, const names::KernelName*, CallStack>;
using Row = std::vector<Cell>;
using RowVisitor = std::function<void(const Row&)>;

// What a table is made from.
enum class Subject {
  ranges,
  pushed_ranges,
  started_ranges,
  work_in_ranges,
  os_calls,
  cuda_calls,
  failed_calls,
  kernels,
  kernels_in_ranges,
  kernels_in_operators,
  kernel_stacks,
  work,
  transfers,
  faults,
  paging,
  memory,
  leaks,
  threads,
  opencl,
  opencl_failures,
  opengl,
  debug_groups,
  frames,
  switches,
  idle_causes,
  cpu_samples,
  python_samples,
  findings
};

// Whether it is ranges alone, whose times are the CPU's.
bool is_of_ranges(Subject subject);

// Whether a table is shown when none is asked for.
enum class Shown { always, unless_empty, on_request };

struct Table {
  const char* name;
  const char* title;
  Subject subject;
  Shown shown;
  std::vector<Column> columns;
  // A summary keeps its groups in memory; a list of events is streamed, unless it nests ranges.
  void (*each_row)(const Selection& events, const RowVisitor& visit);
};

// In the order in which they are shown.
std::span<const Table> tables();
// Those about CUDA, NVTX and system calls that are shown when none is asked for.
std::vector<const Table*> overview_tables();
// The same for what a trace has recorded.
std::vector<const Table*> overview_tables(const store::Trace& trace);
// In any letter case. Throws UserError.
const Table& find_table(const std::string& name);

// Whether it is the CPU, OpenCL or OpenGL, which a trace has only on request.
inline bool is_extra(Subject subject) { return subject >= Subject::opencl && subject < Subject::findings; }
// Whether the run was traced with the options that it needs.
bool is_recorded(Subject subject, const store::TraceSettings& settings);

// For a table that has no rows.
store::Absence why_empty(const Table& table, const Selection& events);

// What must be known about any statistics of this trace: what it lacks, what failed, and that no kernel ran.
std::vector<store::Message> remarks_on(const store::Trace& trace);

// The row of a timeline that it belongs in: "OpenCL queue 1".
std::string row_of(const store::ApiWork& work);

// "PushPop", "StartEnd" or "Mark"
const char* name_of(store::RangeStyle style);

}  // namespace kprof::statistics
