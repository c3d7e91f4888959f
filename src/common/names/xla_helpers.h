#pragma once

#include <cstdint>

#include "common/base/text.h"

namespace kprof::names {

// The kernels that XLA's autotuner launches around each of its candidates.
enum class XlaHelper : std::uint8_t {
  none,
  delay,  // holds its stream until the host sets a flag in pinned memory, for 0.1 s at most
  check,  // sets such a flag only if it finds a difference
  other,  // fills buffers, or is a check of an earlier XLA, whose flag may lie elsewhere
};

inline XlaHelper xla_helper_of(std::string_view mangled) {
  const auto has = [&](std::string_view part) { return contains(mangled, part); };
  const bool compares = (has("xla_fp") || has("xla_int")) && has("_comparison");
  if (mangled.starts_with("_ZN15stream_executor3gpu")) {
    if (has("DelayKernel")) return XlaHelper::delay;
    if (compares || has("RedzoneAllocatorKernel")) return XlaHelper::check;
  }
  const bool fills = has("RepeatBufferKernel") && (has("15stream_executor") || has("3xla3gpu"));
  return compares || fills || has("redzone_checker") ? XlaHelper::other : XlaHelper::none;
}

}  // namespace kprof::names
