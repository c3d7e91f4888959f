#pragma once

#include <functional>
#include <string>

namespace kprof::names {

using TextTest = std::function<bool(const std::string&)>;

inline constexpr std::string_view kPatternPrefix = "regex:";

enum class Extent { anywhere, whole };

// Safe to use from several threads. Throws UserError, which names `option`, for a bad pattern.
TextTest compile_pattern(const std::string& option, const std::string& pattern, Extent extent);

// For a whole name, or regex:PATTERN found anywhere in it.
TextTest name_test(const std::string& option, const std::string& wanted);

}  // namespace kprof::names
