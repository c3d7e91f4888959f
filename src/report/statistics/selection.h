#pragma once

#include <set>

#include "common/names/kernel_filter.h"
#include "common/names/pattern.h"
#include "report/store/trace.h"

namespace kprof::statistics {

using store::Id;
using store::Nanoseconds;

// How the tables that list or sum kernels name them, and so tell them apart.
struct KernelNaming {
  std::optional<names::NameBase> base;  // absent for the format's own choice
  bool by_range = false;                // behind the name of the innermost NVTX range
};

// An event passes if it passes every part that is not empty and that applies to its kind.
struct Filter {
  names::KernelFilter kernels;         // kernels
  std::vector<names::TextTest> names;  // any of them: a kernel's function, a call, a range or an operation
  std::set<std::uint32_t> streams;     // GPU work
  std::set<std::int32_t> pids;
  names::RangeFilter ranges;     // GPU work is where the call that submitted it was
  Nanoseconds from = INT64_MIN;  // an event that overlaps these counts in full
  Nanoseconds to = INT64_MAX;

  bool empty() const;
  // Whether it leaves out work by name or stream, for which a GPU is no less busy.
  bool hides_work() const { return !kernels.wanted().empty() || !names.empty() || !streams.empty(); }
};

// The events of a trace that pass a filter, streamed as store::Trace does. The trace must outlive it.
class Selection {
 public:
  template <class Row>
  using Visitor = store::Trace::Visitor<Row>;

  explicit Selection(const store::Trace& whole, Filter passes = {}, KernelNaming names = {});

  void each_cuda_call(const Visitor<store::HostCall>& visit) const;
  void each_failed_call(const Visitor<store::HostCall>& visit) const;
  void each_os_call(const Visitor<store::HostCall>& visit) const;
  void each_range(const Visitor<store::NvtxRange>& visit) const;
  void each_work(store::WorkQuery query, const Visitor<store::GpuWork>& visit) const;
  void each_api_call(Api api, const Visitor<store::HostCall>& visit) const;
  void each_api_work(Api api, const Visitor<store::ApiWork>& visit) const;

  // Of the filter, only the processes and the time apply to the host.
  bool has(std::int32_t pid, Nanoseconds start, Nanoseconds end) const;
  // It must come with its call.
  bool has(const store::GpuWork& work) const;
  bool has(const store::NvtxRange& range) const;
  bool has_process(Id process) const;
  bool has_name(Id name) const;
  // For what must see the events beside those selected.
  Selection of_any_name() const;
  Selection of_same_processes_and_time() const;

  const store::Trace& trace;
  const Filter filter;
  const KernelNaming naming;

 private:
  bool has_text(const std::string& text) const;
  bool has_place(const store::TraceEvent& event, Id scope) const;
  Visitor<store::HostCall> filtered(const Visitor<store::HostCall>& visit) const;

  std::set<Id> kernels_;
  mutable std::unordered_map<Id, bool> names_;
  mutable std::unordered_map<Id, bool> scopes_;
};

}  // namespace kprof::statistics
