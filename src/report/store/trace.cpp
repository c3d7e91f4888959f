#include "report/store/trace.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "report/store/checks.h"

namespace kprof::store {
namespace {

const std::string kCallColumns =
    "c.process, c.start_ns, c.end_ns, c.name, c.thread, c.scope, c.correlation, c.stack, c.error";
const std::string kSelectCalls = "SELECT " + kCallColumns + " FROM trace_cuda_calls c ";

std::string select_work(const WorkQuery& query) {
  std::string sql =
      "SELECT w.serial, w.process, w.start_ns, w.end_ns, w.name, kind, w.correlation, kernel, device, "
      "context, "
      "stream, amount, grid_x, grid_y, grid_z, block_x, block_y, block_z, registers, static_shared, "
      "dynamic_shared, graph, source, destination, node_scope, node_stack";
  sql += query.with_calls ? ", c.process IS NOT NULL, " + kCallColumns +
                                " FROM trace_work w LEFT JOIN trace_cuda_calls c ON w.correlation <> 0 AND "
                                "c.process = w.process AND c.correlation = w.correlation"
                          : ", 0 FROM trace_work w";
  sql += " WHERE (? >> kind) & 1";
  return query.by_start ? sql + " ORDER BY w.start_ns, w.process, w.serial" : sql;
}

}  // namespace

bool is_trace(const Report& report) { return report.database().integer("SELECT count(*) FROM trace") > 0; }

bool is_top(const Report& report) { return report.database().integer("SELECT top FROM trace") != 0; }

Trace::Trace(const Report& traced) : report(traced), origins(traced), database_(traced.database()) {
  database_.each_row(
      "SELECT cuda, nvtx, osrt, from_start, call_stacks, started_unix_ns, counters, top, opencl, opengl, "
      "switches, cpu_samples, capture_range FROM trace",
      [&](Columns& row) {
        row.into(settings.cuda, settings.nvtx, settings.osrt, settings.from_start, settings.call_stacks,
                 settings.started_unix_ns, settings.counters, settings.top, settings.opencl, settings.opengl,
                 settings.switches, settings.cpu_samples, settings.capture_range);
      });
  for (const auto& [id, process] : report.processes) {
    Coverage& own = coverage[id];
    const auto read = [&](Columns& row) {
      row.into(own.dropped_work, own.untimed_work, own.dropped_os_calls, own.paging_gap, own.cut_short,
               own.profiler_started, own.lost_samples);
    };
    database_.each_row(
        "SELECT dropped_work, untimed_work, dropped_os_calls, paging_gap, cut_short, profiler_started, "
        "lost_samples "
        "FROM trace_processes WHERE process = ?",
        read, id);
  }
  database_.each_row("SELECT pid, thread, parent_pid, name FROM trace_threads", [&](Columns& row) {
    std::pair<std::int32_t, std::int32_t> key;
    row.into(key.first, key.second);
    row.into(threads[key].parent_pid, threads[key].name);
  });
  database_.each_row("SELECT process, stream, name FROM trace_streams", [&](Columns& row) {
    std::pair<Id, std::uint32_t> key;
    row.into(key.first, key.second);
    stream_names[key] = row.text();
  });
}

void Trace::read_event(Columns& row, TraceEvent& event) const {
  row.into(event.process, event.start, event.end, event.name);
  require_possible(coverage.contains(event.process) && are_times(event.start, event.end));
}

HostCall Trace::read_call(Columns& row) const {
  HostCall call;
  read_event(row, call);
  row.into(call.thread, call.scope, call.correlation, call.stack, call.error);
  return call;
}

void Trace::each_cuda_call(const Visitor<HostCall>& visit) const {
  database_.each_row(kSelectCalls + "ORDER BY process, correlation",
                     [&](Columns& row) { visit(read_call(row)); });
}

void Trace::each_failed_call(const Visitor<HostCall>& visit) const {
  database_.each_row(kSelectCalls + "WHERE error <> 0 ORDER BY process, correlation",
                     [&](Columns& row) { visit(read_call(row)); });
}

std::optional<HostCall> Trace::cuda_call(Id process, std::uint32_t correlation) const {
  std::optional<HostCall> call;
  database_.each_row(
      kSelectCalls + "WHERE process = ? AND correlation = ?", [&](Columns& row) { call = read_call(row); },
      process, correlation);
  return call;
}

void Trace::each_os_call(const Visitor<HostCall>& visit) const {
  database_.each_row("SELECT process, start_ns, end_ns, name, thread, scope, 0, 0, 0 FROM trace_os_calls",
                     [&](Columns& row) { visit(read_call(row)); });
}

void Trace::each_range(const Visitor<NvtxRange>& visit) const {
  database_.each_row(
      "SELECT process, start_ns, end_ns, name, thread, scope, domain, closed, style FROM trace_ranges",
      [&](Columns& row) {
        NvtxRange range;
        read_event(row, range);
        row.into(range.thread, range.scope, range.domain, range.closed);
        range.style = read_enum(row, RangeStyle::mark);
        visit(range);
      });
}

void Trace::each_work(const WorkQuery& query, const Visitor<GpuWork>& visit) const {
  int kinds = query.kinds.empty() ? -1 : 0;
  for (const WorkKind kind : query.kinds) kinds |= 1 << static_cast<int>(kind);
  std::pair<Id, Id> previous;
  const auto read = [&](Columns& row) {
    const Id serial = row.integer();
    GpuWork work;
    read_event(row, work);
    // The driver calls within the runtime call that starts CUDA share one correlation.
    if (const std::pair key(work.process, serial); std::exchange(previous, key) == key) return;
    work.kind = read_enum(row, WorkKind::cpu_fault);
    row.into(work.correlation, work.kernel, work.device, work.context, work.stream, work.amount, work.grid,
             work.block, work.registers, work.static_shared, work.dynamic_shared, work.graph, work.source,
             work.destination, work.node.scope, work.node.stack);
    require_possible(work.kind != WorkKind::kernel || report.kernels.contains(work.kernel));
    if (row.integer() != 0) work.call = read_call(row);
    visit(work);
  };
  database_.each_row(select_work(query), read, kinds);
}

void Trace::each_api_call(Api api, const Visitor<HostCall>& visit) const {
  database_.each_row(
      "SELECT " + kCallColumns + " FROM trace_api_calls c WHERE api = ?",
      [&](Columns& row) { visit(read_call(row)); }, static_cast<int>(api));
}

void Trace::each_api_work(Api api, const Visitor<ApiWork>& visit) const {
  const auto read = [&](Columns& row) {
    ApiWork work;
    read_event(row, work);
    work.api = api;
    work.kind = read_enum(row, ApiWorkKind::frame);
    row.into(work.correlation, work.device, work.queue, work.bytes);
    if (row.integer() != 0) work.call = read_call(row);
    visit(work);
  };
  database_.each_row(
      "SELECT w.process, w.start_ns, w.end_ns, w.name, kind, w.correlation, device, queue, bytes, "
      "c.process IS NOT NULL, " +
          kCallColumns +
          " FROM trace_api_work w LEFT JOIN trace_api_calls c USING (api, process, correlation) WHERE w.api "
          "= ? "
          "ORDER BY w.start_ns, w.end_ns DESC",
      read, static_cast<int>(api));
}

void Trace::each_launch(const Visitor<GpuWork>& visit) const {
  database_.run(
      "CREATE TEMP TABLE IF NOT EXISTS sorted_launches AS SELECT process, start_ns, end_ns, 0, kernel, "
      "registers, "
      "block_x, dynamic_shared FROM trace_work WHERE kind = 0 ORDER BY start_ns, process, serial");
  database_.each_row("SELECT * FROM sorted_launches ORDER BY rowid", [&](Columns& row) {
    GpuWork work;
    read_event(row, work);
    row.into(work.kernel, work.registers, work.block[0], work.dynamic_shared);
    require_possible(report.kernels.contains(work.kernel));
    visit(work);
  });
}

void Trace::each_memory_change(const Visitor<MemoryChange>& visit) const {
  database_.each_row(
      "SELECT process, time_ns, device, context, kind, address, bytes, correlation FROM trace_memory "
      "ORDER BY time_ns, rowid",
      [&](Columns& row) {
        MemoryChange change;
        row.into(change.process, change.time, change.device, change.context, change.kind, change.address,
                 change.bytes, change.correlation);
        require_possible(coverage.contains(change.process));
        visit(change);
      });
}

void Trace::read_samples(bool capacities, const Visitor<Sample>& visit) const {
  const auto read = [&](Columns& row) {
    Sample sample;
    read_event(row, sample);
    row.into(sample.device);
    for (double& count : sample.counts) {
      const Field value = row.field();
      const auto* whole = std::get_if<std::int64_t>(&value);
      const auto* real = std::get_if<double>(&value);
      count = whole != nullptr ? static_cast<double>(*whole) : real != nullptr ? *real : NAN;
      if (!std::isfinite(count) || count < 0) count = NAN;
    }
    if (sample.duration() > 0) visit(sample);
  };
  database_.each_row(
      "SELECT process, start_ns, end_ns, 0, device, sm_cycles, dram_read_bytes, dram_write_bytes, "
      "instructions, "
      "tensor_cycles, l2_sectors, warp_cycles FROM trace_samples WHERE is_capacity = ? "
      "ORDER BY process, device, start_ns",
      read, capacities);
}

void Trace::each_sample(const Visitor<Sample>& visit) const { read_samples(false, visit); }

void Trace::each_capacity(const Visitor<Sample>& visit) const { read_samples(true, visit); }

std::uint64_t Trace::sample_count() const {
  return database_.integer("SELECT count(*) FROM trace_samples WHERE is_capacity = 0");
}

std::map<Gpu, sampled::Counts> Trace::peak_rates() const {
  std::map<Gpu, sampled::Counts> rates;
  std::map<Gpu, double> times;
  each_capacity([&](const Sample& capacity) {
    const Gpu gpu{capacity.process, capacity.device};
    times[gpu] += static_cast<double>(capacity.duration());
    std::ranges::transform(rates[gpu], capacity.counts, rates[gpu].begin(), std::plus());
  });
  for (auto& [gpu, counts] : rates) {
    for (double& count : counts) count /= times[gpu];
  }
  return rates;
}

std::string Trace::device_name(Id process, std::int32_t ordinal) const {
  std::string name = "GPU";
  for (const auto& [id, device] : report.devices) {
    if (device.process == process && device.ordinal == ordinal) name = device.name;
  }
  return name + " (" + std::to_string(ordinal) + ")";
}

bool Trace::is_cut_short(Id process) const {
  return coverage.at(process).cut_short || (report.run.ending && report.run.ending->signal != 0);
}

}  // namespace kprof::store
