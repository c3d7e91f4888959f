#pragma once

#include <array>

// What Instrument::patches counts. CUPTI 13.0 has all of them on every chip from Turing on.
namespace kprof::wire::sass {

inline constexpr const char* kWarps = "smsp__sass_inst_executed";
inline constexpr const char* kThreads = "smsp__sass_thread_inst_executed_pred_on";
inline constexpr const char* kDivergentBranches = "smsp__sass_branch_targets_threads_divergent";
inline constexpr const char* kSectors = "smsp__sass_sectors_mem_global";
inline constexpr const char* kIdealSectors = "smsp__sass_sectors_mem_global_ideal";
inline constexpr const char* kWavefronts = "smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared";
inline constexpr const char* kIdealWavefronts = "smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared_ideal";
inline constexpr std::array kAll = {kWarps,        kThreads,    kDivergentBranches, kSectors,
                                    kIdealSectors, kWavefronts, kIdealWavefronts};

}  // namespace kprof::wire::sass

namespace kprof::wire {

// The values of CodeCounts::failure that have a way out of their own.
inline constexpr const char* kAmbiguousCode = "CUPTI does not say which of several builds of the kernel ran";
inline constexpr const char* kUnattributedSamples = "CUPTI could not tell which code its samples belong to";

}  // namespace kprof::wire
