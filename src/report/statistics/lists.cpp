// The tables that list events, failures and threads.

#include <tuple>

#include "common/base/text.h"
#include "report/statistics/kernel_labels.h"
#include "report/statistics/rows.h"

namespace kprof::statistics {
namespace {

using store::GpuWork;
using store::WorkKind;

void add_shape(const GpuWork& work, Row& row) {
  for (const store::Dim3& shape : {work.grid, work.block}) row.insert(row.end(), shape.begin(), shape.end());
  row.insert(row.end(), {work.registers, megabytes(std::int64_t{work.static_shared}),
                         megabytes(std::int64_t{work.dynamic_shared})});
}

void add_transfer(const store::Origins& origins, const GpuWork& work, Row& row) {
  const double size = megabytes(work.amount);
  const double seconds = static_cast<double>(work.duration()) / 1e9;
  row.insert(row.end(), {size, seconds > 0 ? Cell(size / seconds) : Cell(), origins.name(work.source),
                         work.destination != 0 ? Cell(origins.name(work.destination)) : Cell()});
}

template <class EachCall>
void group_failures(const Selection& events, EachCall each_call, const RowVisitor& visit) {
  std::map<std::array<Id, 4>, std::size_t> places;
  std::vector<std::pair<store::HostCall, std::int64_t>> failures;
  each_call([&](const store::HostCall& call) {
    if (call.error == 0) return;
    const auto [place, added] =
        places.try_emplace({call.process, call.name, call.error, call.stack}, failures.size());
    if (added) failures.emplace_back(call, 0);
    ++failures[place->second].second;
  });
  const store::Origins& origins = events.trace.origins;
  for (const auto& [first, count] : failures) {
    visit({count, first.start, events.trace.pid(first.process), origins.name(first.error),
           origins.name(first.name), origins.stack_lines(first.stack)});
  }
}

}  // namespace

std::string padded_shape(const store::Dim3& shape) { return fmt::format("{:4}", fmt::join(shape, " ")); }

void list_work(const Selection& events, const RowVisitor& visit) {
  using enum WorkKind;
  constexpr std::size_t kShapeCells = 9;
  constexpr std::size_t kTransferCells = 4;
  const store::Trace& trace = events.trace;
  KernelLabels labels(events);
  Row row;
  events.each_work(
      {{kernel, copy, memset, migration, prefetch}, labels.need_calls(), true}, [&](const GpuWork& work) {
        const auto on_stream = [&](std::uint32_t id) { return work.is_on_stream() ? Cell(id) : Cell(); };
        row = {work.start, work.duration(), on_stream(work.correlation)};
        if (work.kind == kernel) {
          add_shape(work, row);
          row.resize(row.size() + kTransferCells);
        } else {
          row.resize(row.size() + kShapeCells);
          add_transfer(trace.origins, work, row);
        }
        const Cell name = work.kind == kernel ? labels.cell(labels.of(work)) : trace.origins.name(work.name);
        row.insert(row.end(), {trace.device_name(work.process, work.device), on_stream(work.context),
                               on_stream(work.stream), name, trace.pid(work.process)});
        visit(row);
      });
}

void list_cuda_calls(const Selection& events, const RowVisitor& visit) {
  const store::Trace& trace = events.trace;
  events.each_cuda_call([&](const store::HostCall& call) {
    const std::int32_t pid = trace.pid(call.process);
    const auto thread = trace.threads.find({pid, call.thread});
    visit({call.start, call.duration(), trace.origins.name(call.name),
           call.error != 0 ? Cell(trace.origins.name(call.error)) : Cell(0), call.correlation, pid,
           call.thread, Cell(), thread != trace.threads.end() ? Cell(thread->second.name) : Cell()});
  });
}

void list_faults(const Selection& events, const RowVisitor& visit) {
  std::map<WorkKind, std::tuple<std::int64_t, Nanoseconds, Id>> totals;
  events.each_work({{WorkKind::gpu_fault, WorkKind::cpu_fault}}, [&](const GpuWork& faults) {
    auto& [count, time, name] = totals[faults.kind];
    count += faults.amount;
    time += faults.duration();
    name = faults.name;
  });
  for (const auto& [kind, total] : totals) {
    const auto& [count, time, name] = total;
    visit({count, kind == WorkKind::gpu_fault ? Cell(time) : Cell(), events.trace.origins.name(name)});
  }
}

void list_paging_totals(const Selection& events, const RowVisitor& visit) {
  using enum WorkKind;
  std::int64_t to_device = 0;
  std::int64_t to_host = 0;
  std::int64_t cpu_faults = 0;
  std::int64_t gpu_faults = 0;
  bool any = false;
  events.each_work({{migration, prefetch, gpu_fault, cpu_fault}}, [&](const GpuWork& work) {
    any = true;
    const std::string& name = events.trace.origins.name(work.name);
    if (work.kind == cpu_fault) cpu_faults += work.amount;
    if (work.kind == gpu_fault) gpu_faults += work.amount;
    if (contains(name, "HtoD")) to_device += work.amount;
    if (contains(name, "DtoH")) to_host += work.amount;
  });
  if (!any) return;
  // A trace does not say whether the GPU's faults were asked for, so only one that has some can have a count.
  bool has_gpu_faults = false;
  events.trace.each_work({{gpu_fault}}, [&](const GpuWork& /*faults*/) { has_gpu_faults = true; });
  visit({megabytes(to_device), megabytes(to_host), cpu_faults, has_gpu_faults ? Cell(gpu_faults) : Cell()});
}

void list_failures(const Selection& events, const RowVisitor& visit) {
  group_failures(events, [&](const auto& add) { events.each_failed_call(add); }, visit);
}

void list_opencl_failures(const Selection& events, const RowVisitor& visit) {
  group_failures(events, [&](const auto& add) { events.each_api_call(Api::opencl, add); }, visit);
}

void list_threads(const Selection& events, const RowVisitor& visit) {
  const auto& threads = events.trace.threads;
  std::set<std::int32_t> pids;
  for (const auto& [key, thread] : threads) pids.insert(key.first);
  const auto first_thread = [&](std::int32_t pid) { return threads.lower_bound({pid, INT32_MIN}); };
  std::multimap<std::int32_t, std::int32_t> children;
  std::vector<std::pair<std::int32_t, std::int64_t>> to_visit;  // with its depth, the next one last
  for (auto pid = pids.rbegin(); pid != pids.rend(); ++pid) {
    const std::int32_t parent = first_thread(*pid)->second.parent_pid;
    if (pids.contains(parent)) {
      children.emplace(parent, *pid);
    } else {
      to_visit.emplace_back(*pid, 0);
    }
  }
  while (!to_visit.empty()) {
    const auto [pid, depth] = to_visit.back();
    to_visit.pop_back();
    const bool selected = events.filter.pids.empty() || events.filter.pids.contains(pid);
    for (auto at = first_thread(pid); selected && at != threads.end() && at->first.first == pid; ++at) {
      visit({at->second.parent_pid, pid, at->first.second, depth, at->second.name});
    }
    for (auto [child, end] = children.equal_range(pid); child != end; ++child) {
      to_visit.emplace_back(child->second, depth + 1);
    }
  }
}

}  // namespace kprof::statistics
