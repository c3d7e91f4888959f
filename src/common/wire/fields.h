#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

// Lists a record's fields in wire order.
#define KPROF_FIELDS(...)                         \
  auto fields() { return std::tie(__VA_ARGS__); } \
  auto fields() const { return std::tie(__VA_ARGS__); }

namespace kprof::wire {

using Bytes = std::vector<std::uint8_t>;
using Dim3 = std::array<std::uint32_t, 3>;

}  // namespace kprof::wire
