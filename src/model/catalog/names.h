#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/text.h"

namespace kprof::catalog {

// Lower-case letters and digits only, so that SpeedOfLight, speed_of_light and speed-of-light are equal.
std::string squeezed(std::string_view text);

// The user's text, made safe and short enough for a message.
std::string printable(std::string_view text);
std::string quoted_name(std::string_view text);

// "Did you mean a or b?" with the closest candidates; empty if none is close.
std::string did_you_mean(const std::string& name, const std::vector<std::string>& candidates);

using Matcher = std::function<bool(const std::string&)>;

// For regex:PATTERN, a search for the pattern; otherwise nothing. Throws UserError for a bad pattern.
std::optional<Matcher> regex_matcher(const std::string& text, bool ignore_case = false);

}  // namespace kprof::catalog
