#pragma once

#include <string>
#include <vector>

namespace kprof::evaluate {

// A factor of a unit, named as Perfworks does: {"l2_sector", 1}, {"second", -1}.
struct Dimension {
  std::string name;
  int exponent = 1;
};

// The unit as ncu prints it with --print-units base: "sector/s".
std::string unit_text(const std::vector<Dimension>& dimensions);

}  // namespace kprof::evaluate
