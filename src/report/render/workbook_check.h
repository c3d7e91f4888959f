#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace kprof::render {

// Reads an .xlsx file back, and counts its cells that hold a value. Nothing if a part of it is not whole.
std::optional<std::uint64_t> count_saved_values(const std::string& path);

}  // namespace kprof::render
