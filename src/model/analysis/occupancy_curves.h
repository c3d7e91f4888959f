#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace kprof::analysis {

// Theoretical occupancy in percent, as one resource of a launch varies and the others stay.
struct OccupancyCurve {
  const char* resource;
  double actual = 0;
  std::vector<std::pair<double, double>> points;  // each holds up to the next
};

// Over block size, registers and shared memory. `value_of` gives a report's launch__ and device__attribute_
// values; without those needed, there are no curves.
std::vector<OccupancyCurve> occupancy_curves(
    const std::function<std::optional<double>(const std::string&)>& value_of);

}  // namespace kprof::analysis
