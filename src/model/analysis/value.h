#pragma once

#include <string>
#include <variant>

namespace kprof::analysis {

struct Absent {
  std::string reason;
  bool operator==(const Absent&) const = default;
};

// A metric's value for one launch. A number is finite.
using Value = std::variant<Absent, double, std::string>;

}  // namespace kprof::analysis
