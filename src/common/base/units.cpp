#include "common/base/units.h"

#include <array>
#include <charconv>
#include <cmath>
#include <span>

#include "common/base/text.h"

namespace kprof {
namespace {

ScaledUnit climb(std::span<const char* const> steps, double factor, double magnitude) {
  std::size_t step = 0;
  double divisor = 1;
  for (; step + 1 < steps.size() && std::abs(magnitude) >= divisor * factor; ++step) divisor *= factor;
  return {steps[step], divisor};
}

template <class Number>
std::optional<Number> parse_all(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

}  // namespace

ScaledUnit scale_unit(const std::string& base_unit, double magnitude) {
  if (base_unit == "ns") return climb(std::array{"ns", "us", "ms", "s"}, 1000, magnitude);
  if (!base_unit.starts_with("byte") && base_unit != "hz" && !base_unit.ends_with("/s")) return {base_unit};
  ScaledUnit scaled = climb(std::array{"", "K", "M", "G", "T", "P"}, 1000, magnitude);
  scaled.unit += base_unit;
  return scaled;
}

std::string format_fixed(double value, int decimals) {
  std::array<char, 400> text;  // the largest double has 309 digits
  return {text.data(),
          std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed, decimals).ptr};
}

std::string format_scaled(double value, const std::string& base_unit, int decimals) {
  const ScaledUnit scaled = scale_unit(base_unit, value);
  return format_fixed(value / scaled.divisor, decimals) + " " + scaled.unit;
}

std::string format_bytes(std::uint64_t bytes) {
  if (bytes == 1) return "1 byte";
  const auto size = static_cast<double>(bytes);
  const ScaledUnit scaled = climb(std::array{"bytes", "KiB", "MiB", "GiB", "TiB"}, 1024, size);
  return format_fixed(size / scaled.divisor, scaled.divisor > 1 ? 1 : 0) + " " + scaled.unit;
}

std::string format_count(std::uint64_t count, const std::string& one, const std::string& many) {
  return std::to_string(count) + " " + (count == 1 ? one : many);
}

std::optional<std::uint64_t> parse_count(std::string_view text) { return parse_all<std::uint64_t>(text); }

std::optional<double> parse_decimal(std::string_view text) {
  const auto number = parse_all<double>(text);
  return number && std::isfinite(*number) && !std::signbit(*number) ? number : std::nullopt;
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto number = parse_decimal(text.substr(0, digits));
  if (!number) return std::nullopt;
  std::string suffix = lower_case(text.substr(digits));
  std::erase(suffix, ' ');
  double bytes = *number;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    if (suffix == prefix || suffix == prefix + "b" || (!prefix.empty() && suffix == prefix + "ib")) {
      return bytes < 0x1p63 ? std::optional(static_cast<std::uint64_t>(std::ceil(bytes))) : std::nullopt;
    }
    bytes *= 1024;
  }
  return std::nullopt;
}

}  // namespace kprof
