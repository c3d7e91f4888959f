#pragma once

// The rows of each table. tables.cpp has their columns.

#include "report/statistics/table.h"

namespace kprof::statistics {

inline double megabytes(double bytes) { return bytes / 1e6; }
inline double megabytes(std::int64_t bytes) { return megabytes(static_cast<double>(bytes)); }

// As nsys writes a grid or a block: "  64    1    1"
std::string padded_shape(const store::Dim3& shape);

// summaries.cpp
void sum_ranges(const Selection& events, const RowVisitor& visit);
void sum_pushed_ranges(const Selection& events, const RowVisitor& visit);
void sum_started_ranges(const Selection& events, const RowVisitor& visit);
void sum_os_calls(const Selection& events, const RowVisitor& visit);
void sum_cuda_calls(const Selection& events, const RowVisitor& visit);
void sum_kernels(const Selection& events, const RowVisitor& visit);
void sum_kernels_by_shape(const Selection& events, const RowVisitor& visit);
void sum_work(const Selection& events, const RowVisitor& visit);
void sum_calls_and_work(const Selection& events, const RowVisitor& visit);
void sum_transfer_times(const Selection& events, const RowVisitor& visit);
void sum_transfer_sizes(const Selection& events, const RowVisitor& visit);
void sum_kernels_by_range(const Selection& events, const RowVisitor& visit);
void sum_kernels_by_operator(const Selection& events, const RowVisitor& visit);
void sum_kernels_by_stack(const Selection& events, const RowVisitor& visit);

// lists.cpp
void list_work(const Selection& events, const RowVisitor& visit);
void list_cuda_calls(const Selection& events, const RowVisitor& visit);
void list_faults(const Selection& events, const RowVisitor& visit);
void list_paging_totals(const Selection& events, const RowVisitor& visit);
void list_failures(const Selection& events, const RowVisitor& visit);
void list_opencl_failures(const Selection& events, const RowVisitor& visit);
void list_threads(const Selection& events, const RowVisitor& visit);

// launch_phases.cpp
void sum_launch_phases(const Selection& events, const RowVisitor& visit);
void list_launch_phases(const Selection& events, const RowVisitor& visit);

// range_tree.cpp
void list_pushed_ranges(const Selection& events, const RowVisitor& visit);

// range_projection.cpp
void sum_projected_ranges(const Selection& events, const RowVisitor& visit);
void list_projected_ranges(const Selection& events, const RowVisitor& visit);

// memory.cpp
void sum_memory(const Selection& events, const RowVisitor& visit);
void list_leaks(const Selection& events, const RowVisitor& visit);

// api_rows.cpp
void sum_opencl_calls(const Selection& events, const RowVisitor& visit);
void sum_opengl_calls(const Selection& events, const RowVisitor& visit);
void sum_opencl_work(const Selection& events, const RowVisitor& visit);
void sum_opengl_work(const Selection& events, const RowVisitor& visit);
void list_opencl_work(const Selection& events, const RowVisitor& visit);
void list_opengl_work(const Selection& events, const RowVisitor& visit);
void sum_debug_groups(const Selection& events, const RowVisitor& visit);
void sum_frames(const Selection& events, const RowVisitor& visit);

// host_rows.cpp
void sum_idle_causes(const Selection& events, const RowVisitor& visit);
void sum_cpu_functions(const Selection& events, const RowVisitor& visit);
void sum_python_lines(const Selection& events, const RowVisitor& visit);
void list_cpu_top_down(const Selection& events, const RowVisitor& visit);
void list_cpu_bottom_up(const Selection& events, const RowVisitor& visit);
void list_python_top_down(const Selection& events, const RowVisitor& visit);
void list_python_bottom_up(const Selection& events, const RowVisitor& visit);
void sum_thread_states(const Selection& events, const RowVisitor& visit);
void list_thread_states(const Selection& events, const RowVisitor& visit);
void list_cpu_use(const Selection& events, const RowVisitor& visit);
void list_lifetimes(const Selection& events, const RowVisitor& visit);
void list_libraries(const Selection& events, const RowVisitor& visit);

// findings.cpp
void list_findings(const Selection& events, const RowVisitor& visit);

}  // namespace kprof::statistics
