#include "model/advice/estimate.h"

#include <algorithm>

#include "report/store/advice.h"

namespace kprof::advice {

Estimate estimate(double saving, double working, std::span<const Load> loads) {
  working = std::clamp(working, 0.0, 100.0);
  Estimate result{working * std::clamp(saving, 0.0, 100.0) / 100};
  for (const Load& load : loads) {
    const double sure = working - load.percent / load.least_share;
    const double room =
        sure < store::kLeastWorthwhilePercent ? sure : working - load.percent / kSustainedShare;
    if (room < result.percent) result = {room, load.unit};
  }
  result.percent = std::max(result.percent, 0.0);
  return result;
}

}  // namespace kprof::advice
