#pragma once

#include <fmt/ranges.h>

#include <string>
#include <string_view>

#include "common/base/mapped.h"

namespace kprof {

std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);
std::string trimmed(std::string_view text);
inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }
// The last part needs no terminator.
std::vector<std::string> split(std::string_view text, char terminator);

// Each is empty if there is no such thing.
std::string environment_variable(const char* name);
std::string file_text(const std::string& path);

// With U+FFFD in place of whatever is not UTF-8.
std::string valid_utf8(std::string_view text);
// The whole characters within the first `bytes` of a valid text.
std::string_view utf8_prefix(std::string_view text, std::size_t bytes);

template <class Items, class Show = std::identity>
std::string joined(const Items& items, std::string_view separator, Show show = {}) {
  return fmt::to_string(fmt::join(mapped(items, show), separator));
}

}  // namespace kprof
