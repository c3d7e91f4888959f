#pragma once

// The totals of a launch's instructions, under the raw names by which metrics/ uses them.

#include <algorithm>
#include <array>
#include <string_view>

namespace kprof::analysis {

inline constexpr const char* kSourceSamples = "kprof__source_samples";
inline constexpr const char* kSourceDroppedSamples = "kprof__source_dropped_samples";
inline constexpr const char* kSourceSampleCycles = "kprof__source_sample_cycles";
inline constexpr const char* kSourceInstructions = "kprof__source_instructions";
inline constexpr const char* kSourceDivergentBranches = "kprof__source_divergent_branches";
inline constexpr const char* kSourceExcessSectors = "kprof__source_excess_sectors";
inline constexpr const char* kSourceBankConflicts = "kprof__source_bank_conflicts";
inline constexpr const char* kSourceSweeps = "kprof__source_sweeps";
inline constexpr std::array kSourceValues = {
    kSourceSamples,           kSourceDroppedSamples, kSourceSampleCycles,  kSourceInstructions,
    kSourceDivergentBranches, kSourceExcessSectors,  kSourceBankConflicts, kSourceSweeps};

inline bool is_source_value(std::string_view name) { return std::ranges::count(kSourceValues, name) > 0; }

}  // namespace kprof::analysis
