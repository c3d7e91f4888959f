#include <algorithm>
#include <array>
#include <cctype>

#include "common/base/suggest.h"
#include "common/base/text.h"
#include "common/base/thread_state.h"
#include "report/statistics/rows.h"

namespace kprof::statistics {
namespace {

using Columns = std::vector<Column>;

Column naming(const char* title) { return {title, 0, Column::name}; }
Column id(const char* title) { return {title, 0, Column::id}; }

Columns join(std::initializer_list<Columns> parts) {
  Columns all;
  for (const Columns& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

Columns spread() {
  return {{"Avg (ns)", 1}, {"Med (ns)", 1}, {"Min (ns)"}, {"Max (ns)"}, {"StdDev (ns)", 1}};
}

Columns times(const char* count, const Columns& rest) {
  return join({{{"Time (%)", 1}, {"Total Time (ns)"}, {count}}, spread(), rest});
}

Columns failures() {
  return {{"Num Calls"}, {"First (ns)"}, id("PID"), {"Error"}, naming("Name"), naming("Call Stack")};
}

std::vector<Table> tables_of_cuda() {
  using enum Shown;
  const Columns place = {id("PID"), {"Device"}, id("Ctx"), {"Kind"}};
  const Columns nesting = {{"Lvl"}, {"NumChild"}, id("RangeId"), id("ParentId"), {"RangeStack"}};
  Columns phases = {id("PID"), id("TID"), id("DevId"), {"Count"}, {"QCount"}};
  for (const char* phase : {"T", "A", "Q", "K"}) {
    for (const Column& column : spread()) phases.push_back({phase + column.title, column.decimals});
  }
  // clang-format off
  return {
      {"nvtx_sum", "NVTX ranges: time on the CPU, and GPU time of the work they launched", Subject::ranges, always,
       times("Instances", {{"Style"}, naming("Range"), {"GPU Time (ns)"}, {"GPU Ops"}}), sum_ranges},
      {"nvtx_pushpop_sum", "NVTX push/pop ranges", Subject::pushed_ranges, on_request,
       times("Instances", {naming("Range")}), sum_pushed_ranges},
      {"nvtx_startend_sum", "NVTX start/end ranges", Subject::started_ranges, on_request,
       times("Instances", {naming("Range")}), sum_started_ranges},
      {"nvtx_gpu_proj_sum", "NVTX ranges on the GPU, from the first work they launched to the last",
       Subject::work_in_ranges, on_request,
       {naming("Range"), {"Style"}, {"Total Proj Time (ns)"}, {"Total Range Time (ns)"}, {"Range Instances"},
        {"Proj Avg (ns)", 1}, {"Proj Med (ns)", 1}, {"Proj Min (ns)"}, {"Proj Max (ns)"}, {"Proj StdDev (ns)", 1},
        {"Total GPU Ops"}, {"Avg GPU Ops", 1}, {"Avg Range Lvl", 1}, {"Avg Num Child", 1}}, sum_projected_ranges},
      {"osrt_sum", "Operating-system calls", Subject::os_calls, always,
       times("Num Calls", {naming("Name")}), sum_os_calls},
      {"cuda_api_sum", "CUDA calls", Subject::cuda_calls, always,
       times("Num Calls", {naming("Name")}), sum_cuda_calls},
      {"cuda_gpu_kern_sum", "Kernels", Subject::kernels, always,
       times("Instances", {naming("Name")}), sum_kernels},
      {"cuda_gpu_kern_gb_sum", "Kernels by grid and block", Subject::kernels, on_request,
       times("Instances", {{"GridXYZ"}, {"BlockXYZ"}, naming("Name")}), sum_kernels_by_shape},
      {"cuda_gpu_sum", "Kernels, copies and memsets", Subject::work, on_request,
       times("Instances", {{"Category"}, naming("Operation")}), sum_work},
      {"cuda_api_gpu_sum", "CUDA calls, kernels, copies and memsets", Subject::cuda_calls, on_request,
       times("Instances", {{"Category"}, naming("Operation")}), sum_calls_and_work},
      {"cuda_kern_exec_sum", "Launches: total, API, queue and kernel time", Subject::kernels, on_request,
       join({phases, {naming("API Name"), naming("Kernel Name")}}), sum_launch_phases},
      {"cuda_gpu_mem_time_sum", "Copies and memsets, by time", Subject::transfers, always,
       times("Count", {naming("Operation")}), sum_transfer_times},
      {"cuda_gpu_mem_size_sum", "Copies and memsets, by size", Subject::transfers, always,
       {{"Total (MB)", 3}, {"Count"}, {"Avg (MB)", 3}, {"Med (MB)", 3}, {"Min (MB)", 3}, {"Max (MB)", 3},
        {"StdDev (MB)", 3}, naming("Operation")}, sum_transfer_sizes},
      {"um_fault_sum", "Page faults on unified memory, the GPU's if asked for", Subject::faults, unless_empty,
       {{"Count"}, {"Total Time (ns)"}, naming("Operation")}, list_faults},
      {"um_total_sum", "Unified memory in all, with the GPU's page faults if asked for", Subject::paging, on_request,
       {{"Total HtoD Migration Size (MB)", 3}, {"Total DtoH Migration Size (MB)", 3}, {"Total CPU Page Faults"},
        {"Total GPU PageFaults"}}, list_paging_totals},
      {"nvtx_kern_sum", "Kernels by NVTX range", Subject::kernels_in_ranges, on_request,
       join({{{"NVTX Range"}, {"Style"}, id("PID"), id("TID"), {"NVTX Inst"}, {"Kern Inst"}, {"Total Time (ns)"}},
             spread(), {naming("Kernel Name")}}), sum_kernels_by_range},
      {"torch_op_sum", "Kernels by PyTorch operator", Subject::kernels_in_operators, unless_empty,
       times("Instances", {{"Operator"}, naming("Kernel Name")}), sum_kernels_by_operator},
      {"cuda_kern_stack_sum", "Kernels by call stack", Subject::kernel_stacks, unless_empty,
       times("Instances", {naming("Name"), naming("Call Stack")}), sum_kernels_by_stack},
      {"cuda_gpu_trace", "All GPU work", Subject::work, on_request,
       {{"Start (ns)"}, {"Duration (ns)"}, id("CorrId"), {"GrdX"}, {"GrdY"}, {"GrdZ"}, {"BlkX"}, {"BlkY"}, {"BlkZ"},
        {"Reg/Trd"}, {"StcSMem (MB)", 3}, {"DymSMem (MB)", 3}, {"Bytes (MB)", 3}, {"Throughput (MB/s)", 3},
        {"SrcMemKd"}, {"DstMemKd"}, {"Device"}, id("Ctx"), id("Strm"), naming("Name"), id("PID")}, list_work},
      {"cuda_api_trace", "All CUDA calls", Subject::cuda_calls, on_request,
       {{"Start (ns)"}, {"Duration (ns)"}, naming("Name"), id("Result"), id("CorrID"), id("Pid"), id("Tid"),
        id("T-Pri"), {"Thread Name"}}, list_cuda_calls},
      {"cuda_kern_exec_trace", "All launches: API, queue and kernel time", Subject::kernels, on_request,
       {{"API Start (ns)"}, {"API Dur (ns)"}, {"Queue Start (ns)"}, {"Queue Dur (ns)"}, {"Kernel Start (ns)"},
        {"Kernel Dur (ns)"}, {"Total Dur (ns)"}, id("PID"), id("TID"), id("DevId"), {"API Function"}, {"GridXYZ"},
        {"BlockXYZ"}, naming("Kernel Name")}, list_launch_phases},
      {"nvtx_pushpop_trace", "All NVTX push/pop ranges", Subject::pushed_ranges, on_request,
       join({{{"Start (ns)"}, {"End (ns)"}, {"Duration (ns)"}, {"DurChild (ns)"}, {"DurNonChild (ns)"},
              naming("Name"), id("PID"), id("TID")}, nesting, {naming("NameTree")}}), list_pushed_ranges},
      {"nvtx_gpu_proj_trace", "All NVTX ranges that launched work, on the GPU and on the CPU",
       Subject::work_in_ranges, on_request,
       join({{naming("Name"), {"Projected Start (ns)"}, {"Projected Duration (ns)"}, {"Orig Start (ns)"},
              {"Orig Duration (ns)"}, {"Style"}, id("PID"), id("TID"), {"NumGPUOps"}}, nesting}),
       list_projected_ranges},
      {"cuda_memory_sum", "Memory in use", Subject::memory, unless_empty,
       join({place, {{"Peak (MB)", 3}, {"Peak At (ns)"}, {"Allocations"}, {"Releases"}, {"At End (MB)", 3}}}),
       sum_memory},
      {"cuda_memory_leaks", "Memory that was never freed", Subject::leaks, unless_empty,
       join({{{"Total (MB)", 3}, {"Count"}, {"First (ns)"}}, place, {naming("Name"), naming("Call Stack")}}),
       list_leaks},
      {"thread_tree", "Processes and threads", Subject::threads, on_request,
       {id("Parent PID"), id("PID"), id("TID"), {"Depth"}, naming("Name")}, list_threads},
      {"cuda_api_failures", "Failed CUDA calls", Subject::failed_calls, unless_empty,
       failures(), list_failures}};
  // clang-format on
}

// The findings, which are about everything, come last.
std::vector<Table> tables_beyond_cuda() {
  using enum Shown;
  const Columns commands = {{"Start (ns)"}, {"Duration (ns)"}, id("CorrId"),  {"API Start (ns)"},
                            id("TID"),      id("PID"),         id("Queue"),   {"Bytes"},
                            {"Kind"},       {"Device"},        naming("Name")};
  const Columns own_time = {{"Time (%)", 1}, {"Self Time (ns)"}, {"Samples"}, naming("Function")};
  const Columns share = {{"Time (%)", 1}, {"Total Time (ns)"}};
  const Columns callees = join({share, {{"Self Time (ns)"}, {"Depth"}, naming("Function")}});
  const Columns callers = join({share, {{"Depth"}, naming("Function")}});
  Columns states = {id("PID"), id("TID"), {"Runs"}};
  for (const char* state : kThreadStateNames) states.push_back({state + std::string(" (ns)")});
  // clang-format off
  return {
      {"opencl_api_sum", "OpenCL calls", Subject::opencl, always,
       times("Num Calls", {naming("Name")}), sum_opencl_calls},
      {"opencl_gpu_sum", "OpenCL kernels and transfers", Subject::opencl, always,
       times("Instances", {{"Kind"}, naming("Name")}), sum_opencl_work},
      {"opencl_gpu_trace", "All OpenCL work", Subject::opencl, on_request, commands, list_opencl_work},
      {"opencl_api_failures", "Failed OpenCL calls", Subject::opencl_failures, unless_empty,
       failures(), list_opencl_failures},
      {"opengl_api_sum", "OpenGL calls", Subject::opengl, always,
       times("Num Calls", {naming("Name")}), sum_opengl_calls},
      {"opengl_gpu_sum", "OpenGL's draws, dispatches and transfers on the GPU", Subject::opengl, always,
       times("Instances", {{"Kind"}, naming("Name")}), sum_opengl_work},
      {"opengl_gpu_trace", "All OpenGL work", Subject::opengl, on_request, commands, list_opengl_work},
      {"opengl_group_sum", "OpenGL debug groups: time on the CPU, and on the GPU", Subject::debug_groups,
       unless_empty, times("Instances", {{"GPU Time (ns)"}, naming("Range")}), sum_debug_groups},
      {"opengl_frame_sum", "OpenGL frames, from one swap to the next", Subject::frames, unless_empty,
       join({{id("PID"), id("TID"), {"Frames"}, {"FPS", 1}}, spread()}), sum_frames},
      {"cpu_func_sum", "CPU time by native function", Subject::cpu_samples, always,
       join({own_time, {naming("Module")}}), sum_cpu_functions},
      {"cpu_top_down", "CPU time in native code, from callers to callees", Subject::cpu_samples, on_request,
       join({callees, {naming("Module")}}), list_cpu_top_down},
      {"cpu_bottom_up", "CPU time in native code, from callees to callers", Subject::cpu_samples, on_request,
       join({callers, {naming("Module")}}), list_cpu_bottom_up},
      {"python_line_sum", "CPU time by line of Python, with the native code that it calls", Subject::python_samples,
       unless_empty, join({own_time, {naming("Line")}}), sum_python_lines},
      {"python_top_down", "CPU time in Python, from callers to callees", Subject::python_samples, on_request,
       join({callees, {naming("File")}}), list_python_top_down},
      {"python_bottom_up", "CPU time in Python, from callees to callers", Subject::python_samples, on_request,
       join({callers, {naming("File")}}), list_python_bottom_up},
      {"cpu_thread_sum", "Threads: time running, and why not", Subject::switches, always,
       join({states, {naming("Name")}}), sum_thread_states},
      {"cpu_thread_trace", "All that each thread did", Subject::switches, on_request,
       {{"Start (ns)"}, {"Duration (ns)"}, id("PID"), id("TID"), {"State"}, id("Core"), id("Woken By"), naming("Place")},
       list_thread_states},
      {"cpu_use_trace", "Use of the CPU in each 100 ms, where 100% is one core", Subject::switches, on_request,
       {{"Start (ns)"}, {"Use (%)", 1}, {"Of"}, id("PID"), id("TID"), naming("Name")}, list_cpu_use},
      {"cpu_lifetime_trace", "Lifetimes of processes and threads", Subject::switches, on_request,
       {{"Start (ns)"}, {"End (ns)"}, {"Kind"}, id("Parent PID"), id("PID"), id("TID"), naming("Name")}, list_lifetimes},
      {"cpu_library_trace", "Loaded programs and libraries", Subject::switches, on_request,
       {{"Start (ns)"}, {"End (ns)"}, id("PID"), naming("Path")}, list_libraries},
      {"gpu_idle_sum", "The GPU's idle time, by what the launching thread did", Subject::idle_causes,
       unless_empty, join({share, {{"State"}, {"Probably For"}, naming("Place")}}), sum_idle_causes},
      {"findings", "Findings", Subject::findings, unless_empty,
       {{"Code"}, {"Time (ns)"}, naming("Finding"), naming("Advice")}, list_findings}};
  // clang-format on
}

}  // namespace

std::span<const Table> tables() {
  static const std::vector<Table> all = [] {
    std::vector<Table> listed = tables_of_cuda();
    std::ranges::move(tables_beyond_cuda(), std::back_inserter(listed));
    return listed;
  }();
  return all;
}

std::vector<const Table*> overview_tables() {
  std::vector<const Table*> chosen;
  for (const Table& table : tables()) {
    if (table.shown != Shown::on_request && !is_extra(table.subject)) chosen.push_back(&table);
  }
  return chosen;
}

std::vector<const Table*> overview_tables(const store::Trace& trace) {
  const store::TraceSettings& settings = trace.settings;
  if (!settings.opencl && !settings.opengl && !settings.switches) return overview_tables();
  std::vector<const Table*> chosen;
  for (const Table& table : tables()) {
    if (table.shown != Shown::on_request && is_recorded(table.subject, settings) &&
        (is_extra(table.subject) || !trace.coverage.empty())) {
      chosen.push_back(&table);
    }
  }
  return chosen;
}

const Table& find_table(const std::string& name) {
  std::vector<std::string> known;
  std::string list;
  for (const Table& table : tables()) {
    if (lower_case(name) == known.emplace_back(table.name)) return table;
    list += (list.empty() ? "" : known.size() % 6 == 1 ? ",\n" : ", ") + known.back();
  }
  const std::vector<std::string> near = closest(name, known);
  throw UserError("there is no table '" + name + "'",
                  (near.empty() ? "" : "Closest: " + near.front() + ".\n") + "The tables are " + list + ".");
}

bool is_of_ranges(Subject subject) {
  return subject == Subject::ranges || subject == Subject::pushed_ranges ||
         subject == Subject::started_ranges;
}

const char* name_of(store::RangeStyle style) {
  return std::array{"PushPop", "StartEnd", "Mark"}.at(static_cast<std::size_t>(style));
}

}  // namespace kprof::statistics
