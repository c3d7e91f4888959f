#include "report/query/figure_totals.h"

#include <algorithm>

#include "common/base/mapped.h"
#include "common/base/text.h"

namespace kprof::query {

const Figure* LaunchTotals::figure(std::string_view name) const {
  const auto found =
      std::ranges::find(figures, lower_case(name), [](const Figure& any) { return lower_case(any.name); });
  return found != figures.end() ? &*found : nullptr;
}

void FigureTotals::add(std::uint64_t launches, double ns, const Reading& reading) {
  totals_.launches += launches;
  totals_.total_ns += ns;
  if (reading.figures.empty()) {
    blank_ns_[{reading.why_blank.reason, reading.why_blank.explanation}] += ns;
    return;
  }
  totals_.measured_ns += ns;
  for (const auto& [name, unit, value, error] : reading.figures) {
    if (!value) continue;
    // A rate is the mean over time, and a count the mean over launches.
    const double weight = unit == "%" || unit.ends_with("/s") ? ns : static_cast<double>(launches);
    Sum& sum = sums_[name];
    sum.weight += weight;
    sum.value += weight * *value;
    if (error) sum.error = sum.error.value_or(0) + (weight * *error);
  }
}

LaunchTotals FigureTotals::conclude(std::vector<Figure> figures) const {
  LaunchTotals totals = totals_;
  totals.figures = std::move(figures);
  if (2 * totals.measured_ns < totals.total_ns && !blank_ns_.empty()) {
    const auto& [reason, explanation] = std::ranges::max_element(blank_ns_, {}, kValues)->first;
    totals.why_blank = {reason, explanation};
    return totals;
  }
  for (Figure& figure : totals.figures) {
    const auto found = sums_.find(figure.name);
    if (found == sums_.end() || found->second.weight <= 0) continue;
    const auto& [weight, value, error] = found->second;
    figure.value = value / weight;
    if (error) figure.error = *error / weight;
  }
  return totals;
}

}  // namespace kprof::query
