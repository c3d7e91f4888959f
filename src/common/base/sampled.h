#pragma once

#include <array>
#include <cstddef>

// The counters that are sampled in a program's own run. Their order is in saved streams.
namespace kprof::sampled {

enum Counter : std::size_t {
  sm_cycles,
  dram_reads,
  dram_writes,
  instructions,
  tensor_cycles,
  l2_sectors,
  warp_cycles
};

// Their keys in the tables.
inline constexpr std::array kNames = {"sm_cycles",     "dram_read_bytes", "dram_write_bytes", "instructions",
                                      "tensor_cycles", "l2_sectors",      "warp_cycles"};

// A value for each; NaN for one that the chip does not sample.
using Counts = std::array<double, kNames.size()>;

// Added to a counter's name, gives the most that it could have counted in the same time.
inline constexpr const char* kCapacitySuffix = ".peak_sustained_elapsed";

}  // namespace kprof::sampled
