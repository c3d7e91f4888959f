#include "report/statistics/selection.h"

#include <algorithm>

namespace kprof::statistics {

bool Filter::empty() const {
  return !hides_work() && pids.empty() && ranges.empty() && from == INT64_MIN && to == INT64_MAX;
}

Selection::Selection(const store::Trace& whole, Filter passes, KernelNaming names)
    : trace(whole), filter(std::move(passes)), naming(names) {
  for (const auto& [id, kernel] : trace.report.kernels) {
    if (filter.kernels.selects(kernel) && has_text(kernel.function)) kernels_.insert(id);
  }
}

Selection Selection::of_any_name() const {
  Filter wider = filter;
  wider.names.clear();
  return Selection(trace, std::move(wider));
}

Selection Selection::of_same_processes_and_time() const {
  return Selection(trace, {.pids = filter.pids, .from = filter.from, .to = filter.to});
}

bool Selection::has_process(Id process) const {
  return filter.pids.empty() || filter.pids.contains(trace.pid(process));
}

bool Selection::has_text(const std::string& text) const {
  return filter.names.empty() ||
         std::ranges::any_of(filter.names, [&](const names::TextTest& test) { return test(text); });
}

bool Selection::has_name(Id name) const {
  if (filter.names.empty()) return true;
  const auto [known, added] = names_.try_emplace(name);
  if (added) known->second = has_text(trace.origins.name(name));
  return known->second;
}

bool Selection::has_place(const store::TraceEvent& event, Id scope) const {
  if (event.end < filter.from || event.start > filter.to || !has_process(event.process)) return false;
  if (filter.ranges.empty()) return true;
  const auto [known, added] = scopes_.try_emplace(scope);
  if (added) known->second = filter.ranges.selects(trace.origins.ranges(scope));
  return known->second;
}

Selection::Visitor<store::HostCall> Selection::filtered(const Visitor<store::HostCall>& visit) const {
  return [&](const store::HostCall& call) {
    if (has_place(call, call.scope) && has_name(call.name)) visit(call);
  };
}

void Selection::each_cuda_call(const Visitor<store::HostCall>& visit) const {
  trace.each_cuda_call(filtered(visit));
}

void Selection::each_failed_call(const Visitor<store::HostCall>& visit) const {
  trace.each_failed_call(filtered(visit));
}

void Selection::each_os_call(const Visitor<store::HostCall>& visit) const {
  trace.each_os_call(filtered(visit));
}

void Selection::each_range(const Visitor<store::NvtxRange>& visit) const {
  trace.each_range([&](const store::NvtxRange& range) {
    if (has(range)) visit(range);
  });
}

void Selection::each_api_call(Api api, const Visitor<store::HostCall>& visit) const {
  trace.each_api_call(api, filtered(visit));
}

void Selection::each_api_work(Api api, const Visitor<store::ApiWork>& visit) const {
  if (!filter.streams.empty()) return;
  trace.each_api_work(api, [&](const store::ApiWork& work) {
    const std::string& name = trace.origins.name(work.name);
    const bool is_named = work.kind != ApiWorkKind::kernel || filter.kernels.wanted().empty() ||
                          filter.kernels.selects(names::name_kernel(name));
    if (is_named && has_name(work.name) && has_place(work, work.call ? work.call->scope : 0)) visit(work);
  });
}

bool Selection::has(std::int32_t pid, Nanoseconds start, Nanoseconds end) const {
  return end >= filter.from && start <= filter.to && (filter.pids.empty() || filter.pids.contains(pid));
}

bool Selection::has(const store::NvtxRange& range) const {
  return has_place(range, range.scope) && has_name(range.name);
}

bool Selection::has(const store::GpuWork& work) const {
  const bool named =
      work.kind == store::WorkKind::kernel ? kernels_.contains(work.kernel) : has_name(work.name);
  const bool on_stream =
      filter.streams.empty() || (work.is_on_stream() && filter.streams.contains(work.stream));
  return named && on_stream && has_place(work, work.call ? work.call->scope : 0);
}

void Selection::each_work(store::WorkQuery query, const Visitor<store::GpuWork>& visit) const {
  query.with_calls |= !filter.ranges.empty();
  trace.each_work(query, [&](const store::GpuWork& work) {
    if (has(work)) visit(work);
  });
}

}  // namespace kprof::statistics
