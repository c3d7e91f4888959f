// The tables that group CUDA's, NVTX's and the system's events and summarise each group.

#include <algorithm>
#include <tuple>

#include "report/statistics/grouping.h"
#include "report/statistics/kernel_labels.h"

namespace kprof::statistics {
namespace {

using store::GpuWork;
using store::WorkKind;

const store::WorkQuery kLaunchedKernels{{WorkKind::kernel}, true};
const store::WorkQuery kTransfers{
    {WorkKind::copy, WorkKind::memset, WorkKind::migration, WorkKind::prefetch}};

Cell kernel_cell(const Selection& events, Id kernel) { return &events.trace.report.kernels.at(kernel); }

Key key_of(const store::NvtxRange& range) { return {range.domain, range.name, static_cast<Id>(range.style)}; }

std::string range_name(const Selection& events, const Key& range) {
  return names::display_name(events.trace.origins.name(range[0]), events.trace.origins.name(range[1]));
}

const char* range_style(const Key& range) { return name_of(static_cast<store::RangeStyle>(range[2])); }

// A range that is nested within itself counts once.
std::set<Key> ranges_around(const store::Origins& origins, Id scope) {
  std::set<Key> ranges;
  for (; scope != 0; scope = origins.scope(scope).parent) {
    const store::Scope& open = origins.scope(scope);
    const auto style = open.start_end ? store::RangeStyle::start_end : store::RangeStyle::push_pop;
    ranges.insert({open.domain, open.name, static_cast<Id>(style)});
  }
  return ranges;
}

struct Launched {
  Nanoseconds time = 0;
  std::int64_t count = 0;
};

std::map<Key, Launched> work_by_range(const Selection& events) {
  std::unordered_map<Id, Launched> by_scope;
  events.each_work({.with_calls = true}, [&](const GpuWork& work) {
    if (!work.call) return;
    by_scope[work.call->scope].time += work.duration();
    ++by_scope[work.call->scope].count;
  });
  std::map<Key, Launched> by_range;
  for (const auto& [scope, launched] : by_scope) {
    for (const Key& range : ranges_around(events.trace.origins, scope)) {
      by_range[range].time += launched.time;
      by_range[range].count += launched.count;
    }
  }
  return by_range;
}

// The name of the innermost one, or 0.
Id operator_around(const store::Origins& origins, Id scope) {
  while (scope != 0 && !origins.scope(scope).torch_operator) scope = origins.scope(scope).parent;
  return origins.scope(scope).name;
}

void sum_ranges_of(store::RangeStyle style, const Selection& events, const RowVisitor& visit) {
  Groups groups;
  events.each_range([&](const store::NvtxRange& range) {
    if (range.style == style) groups[key_of(range)].add(range.duration());
  });
  visit_times(
      largest_first(std::move(groups)), [&](const Key& range) { return Row{range_name(events, range)}; },
      visit);
}

// The categories of sum_work_beside().
constexpr Id kTransfer = 0;
constexpr Id kKernel = 1;
constexpr Id kCall = 2;

// Each key is a category and a name or a kernel's label.
void sum_work_beside(Groups groups, const Selection& events, const RowVisitor& visit) {
  KernelLabels labels(events);
  store::WorkQuery query{kTransfers.kinds, labels.need_calls()};
  query.kinds.push_back(WorkKind::kernel);
  events.each_work(query, [&](const GpuWork& work) {
    groups[work.kind == WorkKind::kernel ? Key{kKernel, labels.of(work)} : Key{kTransfer, work.name}].add(
        work.duration());
  });
  const auto describe = [&](const Key& key) {
    if (key[0] == kKernel) return Row{"CUDA_KERNEL", labels.cell(key[1])};
    return Row{key[0] == kCall ? "CUDA_API" : "MEMORY_OPER", events.trace.origins.name(key[1])};
  };
  visit_times(largest_first(std::move(groups)), describe, visit);
}

}  // namespace

void sum_pushed_ranges(const Selection& events, const RowVisitor& visit) {
  sum_ranges_of(store::RangeStyle::push_pop, events, visit);
}

void sum_started_ranges(const Selection& events, const RowVisitor& visit) {
  sum_ranges_of(store::RangeStyle::start_end, events, visit);
}

void sum_ranges(const Selection& events, const RowVisitor& visit) {
  Groups groups;
  events.each_range([&](const store::NvtxRange& range) { groups[key_of(range)].add(range.duration()); });
  if (groups.empty()) return;
  std::map<Key, Launched> launched = work_by_range(events.of_any_name());
  const auto describe = [&](const Key& range) {
    Row row{range_style(range), range_name(events, range)};
    const bool known = events.trace.settings.cuda && range[2] != static_cast<Id>(store::RangeStyle::mark);
    return join(row, known ? Row{launched[range].time, launched[range].count} : Row(2));
  };
  visit_times(largest_first(std::move(groups)), describe, visit);
}

void sum_os_calls(const Selection& events, const RowVisitor& visit) {
  Groups groups;
  events.each_os_call([&](const store::HostCall& call) { groups[{call.name}].add(call.duration()); });
  visit_times(largest_first(std::move(groups)), by_name(events), visit);
}

void sum_cuda_calls(const Selection& events, const RowVisitor& visit) {
  Groups groups;
  events.each_cuda_call([&](const store::HostCall& call) { groups[{call.name}].add(call.duration()); });
  visit_times(largest_first(std::move(groups)), by_name(events), visit);
}

void sum_kernels(const Selection& events, const RowVisitor& visit) {
  KernelLabels labels(events);
  Groups groups;
  events.each_work({{WorkKind::kernel}, labels.need_calls()},
                   [&](const GpuWork& work) { groups[{labels.of(work)}].add(work.duration()); });
  visit_times(
      largest_first(std::move(groups)), [&](const Key& key) { return Row{labels.cell(key[0])}; }, visit);
}

void sum_kernels_by_shape(const Selection& events, const RowVisitor& visit) {
  KernelLabels labels(events);
  std::map<store::Dim3, Id> shape_ids;
  std::vector<std::string> shapes;
  const auto id_of = [&](const store::Dim3& shape) {
    const auto [entry, added] = shape_ids.try_emplace(shape, std::ssize(shapes));
    if (added) shapes.push_back(padded_shape(shape));
    return entry->second;
  };
  Groups groups;
  events.each_work({{WorkKind::kernel}, labels.need_calls()}, [&](const GpuWork& work) {
    groups[{id_of(work.grid), id_of(work.block), labels.of(work)}].add(work.duration());
  });
  const auto describe = [&](const Key& key) {
    return Row{shapes.at(key[0]), shapes.at(key[1]), labels.cell(key[2])};
  };
  visit_times(largest_first(std::move(groups)), describe, visit);
}

void sum_work(const Selection& events, const RowVisitor& visit) { sum_work_beside({}, events, visit); }

void sum_calls_and_work(const Selection& events, const RowVisitor& visit) {
  Groups calls;
  events.each_cuda_call([&](const store::HostCall& call) { calls[{kCall, call.name}].add(call.duration()); });
  sum_work_beside(std::move(calls), events, visit);
}

void sum_transfer_times(const Selection& events, const RowVisitor& visit) {
  Groups groups;
  events.each_work(kTransfers, [&](const GpuWork& work) { groups[{work.name}].add(work.duration()); });
  visit_times(largest_first(std::move(groups)), by_name(events), visit);
}

void sum_transfer_sizes(const Selection& events, const RowVisitor& visit) {
  Groups groups;
  events.each_work(kTransfers, [&](const GpuWork& work) { groups[{work.name}].add(work.amount); });
  for (const auto& [key, bytes] : largest_first(std::move(groups))) {
    visit({megabytes(bytes.total), bytes.count, megabytes(bytes.mean), megabytes(bytes.median),
           megabytes(bytes.min), megabytes(bytes.max), megabytes(bytes.deviation),
           events.trace.origins.name(key[0])});
  }
}

void sum_kernels_by_range(const Selection& events, const RowVisitor& visit) {
  // A range, a process and a thread. A start/end range covers every thread: 0.
  using Place = std::tuple<Key, Id, std::int32_t>;
  const auto place_of = [](const Key& range, Id process, std::int32_t thread) {
    return Place{range, process, range[2] == static_cast<Id>(store::RangeStyle::start_end) ? 0 : thread};
  };
  std::map<std::tuple<Id, Id, std::int32_t, Id>, Sample> by_scope;
  events.each_work(kLaunchedKernels, [&](const GpuWork& work) {
    if (!work.call || work.call->scope == 0) return;
    by_scope[{work.call->scope, work.process, work.call->thread, work.kernel}].add(work.duration());
  });
  // A kernel counts for every range around it, so the samples are merged for one range at a time.
  std::map<Place, std::vector<std::pair<Id, const Sample*>>> parts;
  for (const auto& [key, sample] : by_scope) {
    const auto& [scope, process, thread, kernel] = key;
    for (const Key& range : ranges_around(events.trace.origins, scope)) {
      parts[place_of(range, process, thread)].emplace_back(kernel, &sample);
    }
  }
  std::map<Place, std::int64_t> instances;
  events.of_same_processes_and_time().each_range([&](const store::NvtxRange& range) {
    ++instances[place_of(key_of(range), range.process, range.thread)];
  });
  for (const auto& [place, samples] : parts) {
    const auto& [range, process, thread] = place;
    Groups kernels;
    for (const auto& [kernel, sample] : samples) kernels[{kernel}].add(*sample);
    for (const auto& [kernel, times] : largest_first(std::move(kernels))) {
      const Row start = {range_name(events, range),
                         range_style(range),
                         events.trace.pid(process),
                         thread != 0 ? Cell(thread) : Cell(),
                         instances[place],
                         times.count,
                         times.total};
      visit(join(join(start, spread_of(times)), {kernel_cell(events, kernel[0])}));
    }
  }
}

void sum_kernels_by_operator(const Selection& events, const RowVisitor& visit) {
  const store::Origins& origins = events.trace.origins;
  if (!origins.has_torch_operators()) return;
  Groups groups;
  std::unordered_map<Id, Nanoseconds> totals;
  events.each_work(kLaunchedKernels, [&](const GpuWork& work) {
    const Id name = operator_around(origins, work.origin().scope);
    if (name == 0) return;
    groups[{name, work.kernel}].add(work.duration());
    totals[name] += work.duration();
  });
  Ranking ranking = largest_first(std::move(groups));
  const auto rank = [&](const auto& group) { return std::pair(-totals.at(group.first[0]), group.first[0]); };
  std::ranges::stable_sort(ranking, {}, rank);
  visit_times(
      ranking, [&](const Key& key) { return Row{origins.name(key[0]), kernel_cell(events, key[1])}; }, visit);
}

void sum_kernels_by_stack(const Selection& events, const RowVisitor& visit) {
  if (!events.trace.settings.call_stacks) return;
  Groups groups;
  events.each_work(kLaunchedKernels, [&](const GpuWork& work) {
    groups[{work.kernel, work.origin().stack}].add(work.duration());
  });
  const auto describe = [&](const Key& key) {
    return Row{kernel_cell(events, key[0]), events.trace.origins.stack_lines(key[1])};
  };
  visit_times(largest_first(std::move(groups)), describe, visit);
}

}  // namespace kprof::statistics
