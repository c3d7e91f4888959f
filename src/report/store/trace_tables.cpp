// The Writer's part for origins and traces.

#include "report/store/writer.h"

namespace kprof::store {

Id Writer::add_name(const std::string& text) {
  execute("INSERT OR IGNORE INTO names VALUES (NULL, ?)", text);
  return execute("SELECT id FROM names WHERE text = ?", text);
}

Id Writer::add_scope(const Scope& scope) {
  const auto with_fields = [&](const char* sql) {
    return execute(sql, scope.parent, scope.domain, scope.name, scope.start_end, scope.torch_operator);
  };
  with_fields("INSERT OR IGNORE INTO scopes VALUES (NULL, ?, ?, ?, ?, ?)");
  return with_fields(
      "SELECT id FROM scopes WHERE (parent, domain, name, start_end, torch_operator) = (?, ?, ?, ?, ?)");
}

Id Writer::add_stack(const std::vector<Frame>& frames, Id outer) {
  constexpr int kMostOuterFrames = 256;
  if (frames.empty()) return outer;
  const Id id = execute("INSERT INTO stacks VALUES (NULL) RETURNING id");
  for (int position = 0; const Frame& frame : frames) {
    execute("INSERT OR IGNORE INTO frames VALUES (NULL, ?, ?, ?, ?, ?)", frame.module, frame.offset,
            frame.function, frame.file, frame.line);
    execute(
        "INSERT INTO stack_frames SELECT ?, ?, id FROM frames WHERE (module, address, function) = (?, ?, ?)",
        id, position++, frame.module, frame.offset, frame.function);
  }
  execute(
      "INSERT INTO stack_frames SELECT ?, position + ?, frame FROM stack_frames WHERE stack = ? AND position "
      "< ?",
      id, std::ssize(frames), outer, kMostOuterFrames);
  return id;
}

std::string Writer::text_of(Id name) {
  const std::lock_guard lock(mutex_);
  std::string text;
  database_->each_row("SELECT text FROM names WHERE id = ?", [&](Columns& row) { text = row.text(); }, name);
  return text;
}

void Writer::set_origin(Id launch, Origin origin) {
  execute("INSERT INTO launch_origins VALUES (?, ?, ?)", launch, origin.scope, origin.stack);
}

void Writer::describe_trace(const TraceSettings& settings) {
  execute("INSERT INTO trace VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?)", settings.cuda, settings.nvtx, settings.osrt,
          settings.from_start, settings.call_stacks, settings.started_unix_ns, settings.counters,
          settings.top, settings.opencl, settings.opengl, settings.switches, settings.cpu_samples,
          settings.capture_range);
}

void Writer::begin_trace_of(Id process) {
  execute("INSERT INTO trace_processes (process) VALUES (?)", process);
}

void Writer::add_losses(Id process, const Coverage& more) {
  execute(
      "UPDATE trace_processes SET dropped_work = dropped_work + ?1, untimed_work = untimed_work + ?2, "
      "dropped_os_calls = dropped_os_calls + ?3, paging_gap = iif(?4 = '', paging_gap, ?4), "
      "lost_samples = lost_samples + ?5 WHERE process = ?6",
      more.dropped_work, more.untimed_work, more.dropped_os_calls, more.paging_gap, more.lost_samples,
      process);
}

void Writer::end_trace_of(Id process, bool cut_short, bool profiler_started) {
  execute("UPDATE trace_processes SET cut_short = ?, profiler_started = ? WHERE process = ?", cut_short,
          profiler_started, process);
}

void Writer::add_thread(Id process, std::int32_t pid, std::int32_t id, const Thread& thread) {
  execute("INSERT OR REPLACE INTO trace_threads VALUES (?, ?, ?, ?, ?)", process, pid, id, thread.parent_pid,
          thread.name);
}

void Writer::name_stream(Id process, std::uint32_t stream, const std::string& name) {
  execute("INSERT OR REPLACE INTO trace_streams VALUES (?, ?, ?)", process, stream, name);
}

void Writer::add_cuda_call(const HostCall& call) {
  execute("INSERT OR IGNORE INTO trace_cuda_calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", call.process,
          call.correlation, call.start, call.end, call.thread, call.name, call.scope, call.stack, call.error);
}

void Writer::add_os_call(const HostCall& call) {
  execute("INSERT INTO trace_os_calls VALUES (?, ?, ?, ?, ?, ?)", call.process, call.start, call.end,
          call.thread, call.name, call.scope);
}

void Writer::add_range(const NvtxRange& range) {
  execute("INSERT INTO trace_ranges VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", range.process, range.start,
          range.end, range.thread, range.domain, range.name, static_cast<int>(range.style), range.scope,
          range.closed);
}

void Writer::add_work(Id serial, const GpuWork& work) {
  execute("INSERT INTO trace_work VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)", work.process,
          work.correlation, serial, work.start, work.end, static_cast<int>(work.kind), work.name, work.kernel,
          work.device, work.context, work.stream, work.amount, work.grid[0], work.grid[1], work.grid[2],
          work.block[0], work.block[1], work.block[2], work.registers, work.static_shared,
          work.dynamic_shared, work.graph, work.source, work.destination, work.node.scope, work.node.stack);
}

void Writer::add_api_call(Api api, const HostCall& call) {
  execute("INSERT OR IGNORE INTO trace_api_calls VALUES (?,?,?,?,?,?,?,?,?,?)", static_cast<int>(api),
          call.process, call.correlation, call.start, call.end, call.thread, call.name, call.scope,
          call.stack, call.error);
}

void Writer::add_api_work(const ApiWork& work) {
  execute("INSERT INTO trace_api_work VALUES (?,?,?,?,?,?,?,?,?,?)", static_cast<int>(work.api), work.process,
          work.correlation, work.start, work.end, static_cast<int>(work.kind), work.name, work.device,
          work.queue, work.bytes);
}

void Writer::add_sample(const Sample& sample, bool is_capacity) {
  const auto insert = [&](auto... counts) {
    execute("INSERT OR IGNORE INTO trace_samples VALUES (?,?,?,?,?,?,?,?,?,?,?,?)", sample.process,
            sample.device, is_capacity, sample.start, sample.end, counts...);
  };
  std::apply(insert, sample.counts);
}

void Writer::add_memory_change(const MemoryChange& change) {
  execute("INSERT INTO trace_memory VALUES (?, ?, ?, ?, ?, ?, ?, ?)", change.process, change.time,
          change.device, change.context, change.kind, change.address, change.bytes, change.correlation);
}

}  // namespace kprof::store
