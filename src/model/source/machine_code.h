#pragma once

// What kprof reads from machine code by itself, so that stalls are traced without nvdisasm. NVIDIA does not
// document the encoding; the fields used here are the same from Turing to Blackwell, but for branch targets.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace kprof::source {

inline constexpr std::uint32_t kInstructionBytes = 16;

enum class Kind : std::uint8_t {
  other,
  global,  // or through a generic address
  local,
  shared,
  atomic,
  shared_atomic,
  texture,  // or surface
  async_copy,
  async_commit,
  fp64,
  call,
};

// As the report stores it; empty for Kind::other.
const char* name_of(Kind kind);

// A warp has six scoreboards. An instruction of variable latency holds one until it is done, and whatever
// depends on it waits for that scoreboard.
using Scoreboards = std::uint8_t;

struct Operation {
  Kind kind = Kind::other;
  Scoreboards holds_for_result = 0;
  Scoreboards holds_for_operands = 0;  // until it has read its registers
  Scoreboards awaits = 0;
  Scoreboards drains = 0;  // of those, the ones that nothing holds afterwards
  bool loads_global = false;
  bool falls_through = true;
  std::optional<std::size_t> target;  // the index that it may jump to
};

// `architecture` is 90 for sm_90.
std::vector<Operation> decode(std::span<const std::uint8_t> code, int architecture);

}  // namespace kprof::source
