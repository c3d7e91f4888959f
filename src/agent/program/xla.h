#pragma once

#include <cstdint>
#include <string_view>

namespace kprof::agent {

// XLA's autotuner launches hundreds of kernels that are passed a new flag in pinned memory. Knowing them only
// spares each a window of its own: what they do to memory is checked as for any other.
enum class XlaRole : std::uint8_t {
  none,
  delay,  // holds its stream until the host sets the flag, for 0.1 s at most
  check,  // sets the flag only if it finds a difference
};

inline XlaRole xla_role_of(std::string_view mangled) {
  if (!mangled.starts_with("_ZN15stream_executor3gpu")) return XlaRole::none;
  const auto has = [&](std::string_view part) { return mangled.find(part) != std::string_view::npos; };
  if (has("DelayKernel")) return XlaRole::delay;
  return has("RedzoneAllocatorKernel") || has("xla_fp_comparison") || has("xla_int_comparison")
             ? XlaRole::check
             : XlaRole::none;
}

}  // namespace kprof::agent
