#pragma once

// CPython's tables from a code object's instructions to its lines. Any bytes are safe.

#include <cstdint>
#include <span>

namespace kprof::host {

// Both return 0 for an instruction that has no line. `instruction` counts units of two bytes.
int line_in_310(std::span<const std::uint8_t> table, int first_line, std::int64_t instruction);
int line_since_311(std::span<const std::uint8_t> table, int first_line, std::int64_t instruction);

}  // namespace kprof::host
