#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kprof {

// The few candidates that `typed` may have been meant for, best first: those that contain it or are a few
// keystrokes away, in any letter case.
std::vector<std::string> closest(std::string_view typed, const std::vector<std::string>& candidates);

}  // namespace kprof
