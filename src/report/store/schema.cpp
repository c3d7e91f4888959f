#include "report/store/schema.h"

#include <array>
#include <string>

namespace kprof::store {
namespace {

constexpr std::array kMigrations = {R"sql(
CREATE TABLE run (
  kprof_version TEXT NOT NULL, host TEXT NOT NULL, started TEXT NOT NULL, recording INTEGER NOT NULL,
  replay_mode TEXT NOT NULL, window_size INTEGER NOT NULL, cache_control TEXT NOT NULL,
  runs INTEGER, exit_code INTEGER, signal INTEGER,  -- all NULL until kprof has finished
  rank INTEGER, ranks INTEGER
);
CREATE TABLE processes (
  id INTEGER PRIMARY KEY, pid INTEGER NOT NULL, parent_pid INTEGER NOT NULL, name TEXT NOT NULL,
  driver_version INTEGER NOT NULL, cupti_version INTEGER NOT NULL, launches_seen INTEGER,
  host TEXT NOT NULL, rank INTEGER, ranks INTEGER
);
CREATE TABLE arguments (
  process INTEGER REFERENCES processes,  -- NULL for the command that kprof started
  position INTEGER NOT NULL, text TEXT NOT NULL
);
CREATE TABLE phases (process INTEGER NOT NULL REFERENCES processes, name TEXT NOT NULL, nanoseconds INTEGER NOT NULL);
CREATE TABLE devices (
  id INTEGER PRIMARY KEY, process INTEGER NOT NULL REFERENCES processes, ordinal INTEGER NOT NULL,
  name TEXT NOT NULL, chip TEXT NOT NULL, compute_capability TEXT NOT NULL, memory_bytes INTEGER NOT NULL,
  counter_access TEXT NOT NULL, passes INTEGER NOT NULL, min_clock_hz INTEGER, max_clock_hz INTEGER
);
CREATE TABLE kernels (
  id INTEGER PRIMARY KEY, mangled TEXT NOT NULL UNIQUE, demangled TEXT NOT NULL, function TEXT NOT NULL,
  short TEXT NOT NULL
);
CREATE TABLE launches (
  id INTEGER PRIMARY KEY, device INTEGER NOT NULL REFERENCES devices, kernel INTEGER NOT NULL REFERENCES kernels,
  context INTEGER NOT NULL, stream INTEGER NOT NULL, thread INTEGER NOT NULL,
  grid_x INTEGER NOT NULL, grid_y INTEGER NOT NULL, grid_z INTEGER NOT NULL,
  block_x INTEGER NOT NULL, block_y INTEGER NOT NULL, block_z INTEGER NOT NULL,
  graph_launch INTEGER, method TEXT, passes INTEGER NOT NULL, reason TEXT, explanation TEXT
);
CREATE TABLE tallies (
  device INTEGER NOT NULL REFERENCES devices, kernel INTEGER NOT NULL REFERENCES kernels,
  grid_x INTEGER NOT NULL, grid_y INTEGER NOT NULL, grid_z INTEGER NOT NULL,
  block_x INTEGER NOT NULL, block_y INTEGER NOT NULL, block_z INTEGER NOT NULL, dynamic_shared INTEGER NOT NULL,
  launches INTEGER NOT NULL, timed INTEGER NOT NULL,
  total_ns INTEGER NOT NULL, min_ns INTEGER NOT NULL, max_ns INTEGER NOT NULL
);
CREATE TABLE metrics (
  id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, label TEXT NOT NULL, unit TEXT NOT NULL,
  description TEXT NOT NULL, is_raw INTEGER NOT NULL, is_integer INTEGER NOT NULL, raw_name TEXT
);
CREATE TABLE metric_inputs (metric INTEGER NOT NULL REFERENCES metrics, input TEXT NOT NULL, UNIQUE (metric, input));
CREATE TABLE sections (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, title TEXT NOT NULL);
CREATE TABLE section_rows (
  id INTEGER PRIMARY KEY, section INTEGER NOT NULL REFERENCES sections,
  metric INTEGER NOT NULL REFERENCES metrics, depth INTEGER NOT NULL, UNIQUE (section, metric)
);
-- `value` is a number, a text, or NULL with a reason. `remark` explains the reason, or a doubt about the value.
CREATE TABLE launch_values (
  launch INTEGER NOT NULL REFERENCES launches, metric INTEGER NOT NULL REFERENCES metrics,
  value, reason TEXT, remark TEXT, PRIMARY KEY (launch, metric)
) WITHOUT ROWID;
-- The same, for values that every launch on a device shares.
CREATE TABLE device_values (
  device INTEGER NOT NULL REFERENCES devices, metric INTEGER NOT NULL REFERENCES metrics,
  value, reason TEXT, remark TEXT, PRIMARY KEY (device, metric)
) WITHOUT ROWID;
CREATE TABLE messages (
  id INTEGER PRIMARY KEY, severity TEXT NOT NULL, code TEXT NOT NULL, text TEXT NOT NULL, way_out TEXT NOT NULL
);
CREATE TABLE rules (
  id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, title TEXT NOT NULL, section TEXT NOT NULL,
  selected INTEGER NOT NULL, unchecked TEXT
);
CREATE TABLE findings (
  launch INTEGER NOT NULL REFERENCES launches, rule INTEGER NOT NULL REFERENCES rules,
  launch_ns REAL NOT NULL, saved_ns REAL, capped_by TEXT, evidence TEXT NOT NULL, change TEXT NOT NULL,
  link TEXT, file TEXT, line INTEGER, line_text TEXT, PRIMARY KEY (launch, rule)
);
CREATE TABLE source_files (
  id INTEGER PRIMARY KEY, path TEXT NOT NULL, digest TEXT NOT NULL, content TEXT, UNIQUE (path, digest)
);
CREATE TABLE functions (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE instructions (
  function INTEGER NOT NULL REFERENCES functions, address INTEGER NOT NULL, kind TEXT, sass TEXT,
  file INTEGER REFERENCES source_files, line INTEGER, PRIMARY KEY (function, address)
) WITHOUT ROWID;
CREATE TABLE instruction_counts (
  launch INTEGER NOT NULL REFERENCES launches, function INTEGER NOT NULL REFERENCES functions,
  address INTEGER NOT NULL,
  warps INTEGER NOT NULL, threads INTEGER NOT NULL, divergent_branches INTEGER NOT NULL,
  sectors INTEGER NOT NULL, excess_sectors INTEGER NOT NULL, wavefronts INTEGER NOT NULL,
  bank_conflicts INTEGER NOT NULL, PRIMARY KEY (launch, function, address)
) WITHOUT ROWID;
CREATE TABLE instruction_samples (
  launch INTEGER NOT NULL REFERENCES launches, function INTEGER NOT NULL REFERENCES functions,
  address INTEGER NOT NULL,
  reason TEXT NOT NULL, waiting INTEGER NOT NULL, caused INTEGER NOT NULL,
  PRIMARY KEY (launch, function, address, reason)
) WITHOUT ROWID;
-- In the tables from here on, the id 0 stands for none, and times count from the start of the run.
CREATE TABLE names (id INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE);
-- The NVTX ranges that are open somewhere: one range, within those of the parent, which has a lower id.
CREATE TABLE scopes (
  id INTEGER PRIMARY KEY, parent INTEGER NOT NULL REFERENCES scopes, domain INTEGER NOT NULL REFERENCES names,
  name INTEGER NOT NULL REFERENCES names, start_end INTEGER NOT NULL, torch_operator INTEGER NOT NULL,
  UNIQUE (parent, domain, name, start_end, torch_operator)
);
CREATE TABLE frames (
  id INTEGER PRIMARY KEY, module TEXT NOT NULL, address INTEGER NOT NULL, function TEXT NOT NULL,
  file TEXT NOT NULL, line INTEGER NOT NULL, UNIQUE (module, address, function)
);
CREATE TABLE stacks (id INTEGER PRIMARY KEY);
CREATE TABLE stack_frames (
  stack INTEGER NOT NULL REFERENCES stacks, position INTEGER NOT NULL,
  frame INTEGER NOT NULL REFERENCES frames, PRIMARY KEY (stack, position)
) WITHOUT ROWID;
CREATE TABLE launch_origins (
  launch INTEGER PRIMARY KEY REFERENCES launches, scope INTEGER NOT NULL REFERENCES scopes,
  stack INTEGER NOT NULL REFERENCES stacks
);
-- One row in a trace, none in a profile.
CREATE TABLE trace (
  cuda INTEGER NOT NULL, nvtx INTEGER NOT NULL, osrt INTEGER NOT NULL, from_start INTEGER NOT NULL,
  call_stacks INTEGER NOT NULL, started_unix_ns INTEGER NOT NULL
);
CREATE TABLE trace_processes (
  process INTEGER PRIMARY KEY REFERENCES processes, dropped_work INTEGER NOT NULL DEFAULT 0,
  untimed_work INTEGER NOT NULL DEFAULT 0, dropped_os_calls INTEGER NOT NULL DEFAULT 0,
  paging_gap TEXT NOT NULL DEFAULT '', cut_short INTEGER NOT NULL DEFAULT 1, profiler_started INTEGER
);
-- A process's threads, and the first thread of each shell or launcher between it and kprof.
CREATE TABLE trace_threads (
  process INTEGER NOT NULL REFERENCES processes, pid INTEGER NOT NULL, thread INTEGER NOT NULL,
  parent_pid INTEGER NOT NULL, name TEXT NOT NULL, PRIMARY KEY (process, pid, thread)
) WITHOUT ROWID;
CREATE TABLE trace_streams (
  process INTEGER NOT NULL REFERENCES processes, stream INTEGER NOT NULL, name TEXT NOT NULL,
  PRIMARY KEY (process, stream)
) WITHOUT ROWID;
CREATE TABLE trace_cuda_calls (
  process INTEGER NOT NULL REFERENCES processes, correlation INTEGER NOT NULL, start_ns INTEGER NOT NULL,
  end_ns INTEGER NOT NULL, thread INTEGER NOT NULL, name INTEGER NOT NULL REFERENCES names,
  scope INTEGER NOT NULL REFERENCES scopes, stack INTEGER NOT NULL REFERENCES stacks,
  error INTEGER NOT NULL REFERENCES names, PRIMARY KEY (process, correlation, start_ns)
) WITHOUT ROWID;
CREATE TABLE trace_os_calls (
  process INTEGER NOT NULL REFERENCES processes, start_ns INTEGER NOT NULL, end_ns INTEGER NOT NULL,
  thread INTEGER NOT NULL, name INTEGER NOT NULL REFERENCES names, scope INTEGER NOT NULL REFERENCES scopes
);
-- `style` is 0 for push/pop, 1 for start/end and 2 for a mark. `scope` includes the range itself.
CREATE TABLE trace_ranges (
  process INTEGER NOT NULL REFERENCES processes, start_ns INTEGER NOT NULL, end_ns INTEGER NOT NULL,
  thread INTEGER NOT NULL, domain INTEGER NOT NULL REFERENCES names, name INTEGER NOT NULL REFERENCES names,
  style INTEGER NOT NULL, scope INTEGER NOT NULL REFERENCES scopes, closed INTEGER NOT NULL
);
-- `kind` counts from 0: kernel, copy, memset, migration, prefetch, GPU page faults, CPU page fault.
-- `device` is an ordinal, and `amount` is bytes or faults.
CREATE TABLE trace_work (
  process INTEGER NOT NULL REFERENCES processes, correlation INTEGER NOT NULL, serial INTEGER NOT NULL,
  start_ns INTEGER NOT NULL, end_ns INTEGER NOT NULL, kind INTEGER NOT NULL,
  name INTEGER NOT NULL REFERENCES names, kernel INTEGER NOT NULL REFERENCES kernels,
  device INTEGER NOT NULL, context INTEGER NOT NULL, stream INTEGER NOT NULL, amount INTEGER NOT NULL,
  grid_x INTEGER NOT NULL, grid_y INTEGER NOT NULL, grid_z INTEGER NOT NULL,
  block_x INTEGER NOT NULL, block_y INTEGER NOT NULL, block_z INTEGER NOT NULL, registers INTEGER NOT NULL,
  static_shared INTEGER NOT NULL, dynamic_shared INTEGER NOT NULL, graph INTEGER NOT NULL,
  source INTEGER NOT NULL REFERENCES names, destination INTEGER NOT NULL REFERENCES names,
  PRIMARY KEY (process, correlation, serial)
) WITHOUT ROWID;
-- `bytes` is negative for a release.
CREATE TABLE trace_memory (
  process INTEGER NOT NULL REFERENCES processes, time_ns INTEGER NOT NULL, device INTEGER NOT NULL,
  context INTEGER NOT NULL, kind INTEGER NOT NULL REFERENCES names, address INTEGER NOT NULL,
  bytes INTEGER NOT NULL, correlation INTEGER NOT NULL
);
-- For other programs: these keep their names and columns whatever becomes of the tables.
CREATE VIEW v_launches AS
  SELECT launches.id AS launch, kernels.short AS kernel, kernels.demangled AS signature, host, rank, pid,
         devices.ordinal AS device, devices.name AS gpu, context, stream,
         grid_x, grid_y, grid_z, block_x, block_y, block_z, method, reason
  FROM launches JOIN kernels ON kernels.id = launches.kernel JOIN devices ON devices.id = launches.device
  JOIN processes ON processes.id = devices.process;
CREATE VIEW v_values AS
  SELECT launch, kernels.short AS kernel, metrics.name AS metric, unit, value, found.reason AS reason
  FROM (SELECT launch, metric, value, reason FROM launch_values UNION ALL
        SELECT launches.id, metric, value, device_values.reason FROM launches JOIN device_values USING (device)) AS found
  JOIN launches ON launches.id = launch JOIN kernels ON kernels.id = launches.kernel
  JOIN metrics ON metrics.id = found.metric;
CREATE VIEW v_advice AS
  SELECT launch, kernels.short AS kernel, rules.name AS rule, launch_ns, saved_ns, evidence, change, file, line
  FROM findings JOIN rules ON rules.id = findings.rule JOIN launches ON launches.id = launch
  JOIN kernels ON kernels.id = launches.kernel;
CREATE VIEW v_trace_kernels AS
  SELECT kernels.short AS kernel, kernels.demangled AS signature, host, rank, pid, device, stream,
         start_ns, end_ns - start_ns AS duration_ns
  FROM trace_work JOIN kernels ON kernels.id = trace_work.kernel JOIN processes ON processes.id = process;
)sql",
                                    R"sql(
ALTER TABLE devices ADD COLUMN multiprocessors INTEGER NOT NULL DEFAULT 0;
ALTER TABLE trace ADD COLUMN counters INTEGER NOT NULL DEFAULT 0;
ALTER TABLE trace ADD COLUMN top INTEGER NOT NULL DEFAULT 0;
ALTER TABLE trace_processes ADD COLUMN lost_samples INTEGER NOT NULL DEFAULT 0;
-- What a whole GPU counted, or with `is_capacity` the most that it could have. NULL if the chip does not sample it.
CREATE TABLE trace_samples (
  process INTEGER NOT NULL REFERENCES processes, device INTEGER NOT NULL, is_capacity INTEGER NOT NULL,
  start_ns INTEGER NOT NULL, end_ns INTEGER NOT NULL, sm_cycles NUMERIC, dram_read_bytes NUMERIC,
  dram_write_bytes NUMERIC, instructions NUMERIC, tensor_cycles NUMERIC, l2_sectors NUMERIC, warp_cycles NUMERIC,
  PRIMARY KEY (is_capacity, process, device, start_ns)
) WITHOUT ROWID;
)sql",
                                    R"sql(
-- Which of its shape's launches stands for a tally, counting from 0; -1 for all of them, and -2 for none.
ALTER TABLE tallies ADD COLUMN measured INTEGER NOT NULL DEFAULT -1;
-- Where a graph's kernel was captured.
ALTER TABLE trace_work ADD COLUMN node_scope INTEGER NOT NULL DEFAULT 0 REFERENCES scopes;
ALTER TABLE trace_work ADD COLUMN node_stack INTEGER NOT NULL DEFAULT 0 REFERENCES stacks;
)sql",
                                    R"sql(
ALTER TABLE trace ADD COLUMN opencl INTEGER NOT NULL DEFAULT 0;
ALTER TABLE trace ADD COLUMN opengl INTEGER NOT NULL DEFAULT 0;
ALTER TABLE trace ADD COLUMN switches INTEGER NOT NULL DEFAULT 0;
ALTER TABLE trace ADD COLUMN cpu_samples INTEGER NOT NULL DEFAULT 0;
ALTER TABLE trace ADD COLUMN capture_range TEXT NOT NULL DEFAULT '';
-- `api` is 0 for OpenCL and 1 for OpenGL.
CREATE TABLE trace_api_calls (
  api INTEGER NOT NULL, process INTEGER NOT NULL REFERENCES processes, correlation INTEGER NOT NULL,
  start_ns INTEGER NOT NULL, end_ns INTEGER NOT NULL, thread INTEGER NOT NULL, name INTEGER NOT NULL REFERENCES names,
  scope INTEGER NOT NULL REFERENCES scopes, stack INTEGER NOT NULL REFERENCES stacks,
  error INTEGER NOT NULL REFERENCES names, PRIMARY KEY (api, process, correlation)
) WITHOUT ROWID;
-- `kind` counts from 0: kernel, transfer, draw, dispatch, debug group, and on the host debug group and frame.
CREATE TABLE trace_api_work (
  api INTEGER NOT NULL, process INTEGER NOT NULL REFERENCES processes, correlation INTEGER NOT NULL,
  start_ns INTEGER NOT NULL, end_ns INTEGER NOT NULL, kind INTEGER NOT NULL, name INTEGER NOT NULL REFERENCES names,
  device INTEGER NOT NULL REFERENCES names, queue INTEGER NOT NULL, bytes INTEGER NOT NULL
);
CREATE TABLE host_runs (
  id INTEGER PRIMARY KEY, host TEXT NOT NULL, cores INTEGER NOT NULL, sees_kernel INTEGER NOT NULL,
  lost INTEGER NOT NULL
);
-- Those of every process of the program, whether it uses a GPU or not.
CREATE TABLE host_threads (
  id INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES host_runs, pid INTEGER NOT NULL, tid INTEGER NOT NULL,
  parent_pid INTEGER NOT NULL, name TEXT NOT NULL, start_ns INTEGER NOT NULL, end_ns INTEGER
);
-- A stack is its innermost frame, and that frame's caller. Python's have no module.
CREATE TABLE host_stacks (
  id INTEGER PRIMARY KEY, caller INTEGER NOT NULL REFERENCES host_stacks, function INTEGER NOT NULL REFERENCES names,
  module INTEGER NOT NULL REFERENCES names, file INTEGER NOT NULL REFERENCES names, line INTEGER NOT NULL
);
-- `state` counts from 0: running, preempted, lock, GIL, process, I/O, sleep, GPU, other, brief.
CREATE TABLE host_spans (
  thread INTEGER NOT NULL REFERENCES host_threads, start_ns INTEGER NOT NULL, end_ns INTEGER NOT NULL,
  state INTEGER NOT NULL, core INTEGER NOT NULL, stack INTEGER NOT NULL REFERENCES host_stacks,
  python_stack INTEGER NOT NULL REFERENCES host_stacks, waker INTEGER NOT NULL REFERENCES host_threads
);
CREATE TABLE host_samples (
  thread INTEGER NOT NULL REFERENCES host_threads, time_ns INTEGER NOT NULL, cpu_ns INTEGER NOT NULL,
  stack INTEGER NOT NULL REFERENCES host_stacks, is_python INTEGER NOT NULL
);
CREATE TABLE host_libraries (
  thread INTEGER NOT NULL REFERENCES host_threads, start_ns INTEGER NOT NULL, end_ns INTEGER NOT NULL,
  path INTEGER NOT NULL REFERENCES names
);
CREATE TABLE host_use (
  run INTEGER NOT NULL REFERENCES host_runs, start_ns INTEGER NOT NULL, end_ns INTEGER NOT NULL,
  busy_ns INTEGER NOT NULL
);
)sql"};

}  // namespace

std::span<const char* const> migrations() { return kMigrations; }

void migrate(Database& database, std::span<const char* const> steps) {
  const auto version = static_cast<std::size_t>(database.integer("PRAGMA user_version"));
  database.run_script("BEGIN; PRAGMA application_id = " + std::to_string(kApplicationId));
  for (std::size_t step = version; step < steps.size(); ++step) {
    database.run_script(steps[step]);
    database.run_script("PRAGMA user_version = " + std::to_string(step + 1));
  }
  database.run_script("COMMIT");
}

}  // namespace kprof::store
