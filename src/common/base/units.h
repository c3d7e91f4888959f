#pragma once

// Numbers with units, read and written the same way in every locale.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kprof {

// A base unit with a prefix: a value in the base unit is divided by `divisor` to be shown in `unit`.
struct ScaledUnit {
  std::string unit;
  double divisor = 1;
};

// The unit in which `magnitude` reads best: 13000 ns in us, 2e9 byte/s in Gbyte/s. Counts stay as they are.
ScaledUnit scale_unit(const std::string& base_unit, double magnitude);

// With exactly `decimals` digits after the point.
std::string format_fixed(double value, int decimals);

// "13.20 us"
std::string format_scaled(double value, const std::string& base_unit, int decimals);

// "1.5 GiB"
std::string format_bytes(std::uint64_t bytes);

// "1 launch", "2 launches"
std::string format_count(std::uint64_t count, const std::string& one, const std::string& many);

// Digits only.
std::optional<std::uint64_t> parse_count(std::string_view text);

// A finite number that is not negative, with a decimal point.
std::optional<double> parse_decimal(std::string_view text);

// "4096", "512M", "1.5 GiB", "2gb". Every suffix is a power of 1024.
std::optional<std::uint64_t> parse_size(std::string_view text);

}  // namespace kprof
