#include "report/diff/comparison.h"

#include <algorithm>
#include <cmath>

#include "common/base/units.h"
#include "report/diff/conditions.h"

namespace kprof::diff {
namespace {

constexpr std::size_t kMostCauses = 6;
constexpr double kLeastWeight = 0.05;

void add_changes(const Side& side, Pair& pair) {
  for (const std::string& name : side.order) {
    const std::vector<double>* before = pair.before->find(name);
    const std::vector<double>* after = pair.after->find(name);
    if (before != nullptr && after != nullptr) {
      pair.metrics.push_back({name, compare(*before, *after, nature_of(side.metrics.at(name)))});
    }
    const auto old_text = pair.before->texts.find(name);
    const auto new_text = pair.after->texts.find(name);
    if (old_text != pair.before->texts.end() && new_text != pair.after->texts.end() &&
        *old_text != *new_text) {
      pair.texts.push_back({name, old_text->second, new_text->second});
    }
  }
}

// Ranks the metrics that changed. Each is weighed against the largest of its unit, so that a few stray bytes
// do not outrank the bulk of the traffic. A rate counts only as far as the work behind it changed.
void add_causes(const Side& side, Pair& pair) {
  const MetricChange* duration = pair.find(kDuration);
  const Change time = duration != nullptr ? duration->change : Change{1, 1};
  const double longest = std::max({time.old_median, time.new_median, 1.0});
  const auto size_of = [](const Change& change) {
    return std::max(std::abs(change.old_median), std::abs(change.new_median));
  };
  std::map<std::string, double> largest{{"%", 100}};
  for (const MetricChange& entry : pair.metrics) {
    const std::string& unit = side.metrics.at(entry.name).unit;
    if (unit != "%") largest[unit] = std::max(largest[unit], size_of(entry.change));
  }
  std::vector<std::pair<double, std::string>> ranked;
  for (MetricChange& entry : pair.metrics) {
    const store::Metric& metric = side.metrics.at(entry.name);
    Change change = entry.change;
    bool stands_out = change.stands_out();
    if (is_rate(metric) && duration != nullptr) {
      change.old_median *= time.old_median / longest;
      change.new_median *= time.new_median / longest;
      entry.work_percent = change.percent();
      stands_out = stands_out || time.stands_out();
    }
    // Times and cycles only repeat the duration.
    if (!stands_out || metric.unit == "ns" || metric.unit == "cycle") continue;
    const bool fixed = nature_of(metric) == Nature::fixed;
    const bool by_itself = metric.unit.empty() || metric.unit == "hz" || (fixed && metric.unit != "%");
    const double weight =
        std::abs(change.difference()) / (by_itself ? size_of(change) : largest[metric.unit]);
    // What the launch asks for is known exactly, so a small change counts, but it ranks below a measured one.
    if (weight >= kLeastWeight || fixed) ranked.emplace_back(fixed ? weight / 2 : weight, entry.name);
  }
  std::ranges::stable_sort(ranked, std::greater(), &std::pair<double, std::string>::first);
  ranked.resize(std::min(ranked.size(), kMostCauses));
  for (const auto& [weight, name] : ranked) pair.causes.push_back(name);
}

bool is_timed(const Group* group) {
  const std::vector<double>* times = group->find(kDuration);
  return times != nullptr && times->size() == group->launches;
}

// The kernels' noise adds up as if it were independent.
std::optional<Change> total_of(const Comparison& comparison) {
  Change total;
  double variance = 0;
  bool repeats = false;
  bool timed =
      std::ranges::all_of(comparison.removed, is_timed) && std::ranges::all_of(comparison.added, is_timed);
  for (const Group* group : comparison.removed) total.old_median += group->total_ns();
  for (const Group* group : comparison.added) total.new_median += group->total_ns();
  for (const Pair& pair : comparison.pairs) {
    timed = timed && is_timed(pair.before) && is_timed(pair.after);
    if (!timed) break;
    total.old_median += pair.before->total_ns();
    total.new_median += pair.after->total_ns();
    const std::optional<double>& noise = pair.find(kDuration)->change.noise;
    repeats = repeats || noise.has_value();
    variance += std::pow(noise.value_or(0) * static_cast<double>(pair.after->launches), 2);
  }
  if (!timed) return std::nullopt;
  const double noise = std::max(std::sqrt(variance), kDriftBetweenRuns * total.old_median);
  if (repeats) total.noise = noise;
  total.judge(noise);
  return total;
}

}  // namespace

const MetricChange* Pair::find(const std::string& metric) const {
  const auto found = std::ranges::find(metrics, metric, &MetricChange::name);
  return found != metrics.end() ? &*found : nullptr;
}

Comparison::Comparison(const Side& old_side, const Side& new_side,
                       const std::vector<std::string>& asked_pairs, const names::KernelFilter& filter)
    : before(old_side), after(new_side), messages(compare_conditions(old_side, new_side)) {
  const Matches matches = match(before.groups, after.groups, asked_pairs);
  const auto selected = [&](const Group* group) { return filter.selects(group->kernel); };
  std::ranges::copy_if(matches.removed, std::back_inserter(removed), selected);
  std::ranges::copy_if(matches.added, std::back_inserter(added), selected);
  for (const Match& found : matches.pairs) {
    if (!selected(found.before) && !selected(found.after)) continue;
    add_changes(before, pairs.emplace_back(Pair{found}));
    add_causes(before, pairs.back());
  }
  if (pairs.empty() && removed.empty() && added.empty()) {
    std::vector<names::KernelName> seen;
    for (const Side* side : {&before, &after}) {
      for (const Group& group : side->groups) seen.push_back(group.kernel);
    }
    const names::Mismatch mismatch = names::explain_mismatch(filter, seen);
    throw UserError(mismatch.cause + " in either report", mismatch.way_out);
  }
  std::ranges::stable_sort(pairs, std::greater(), [](const Pair& pair) {
    return std::abs(pair.after->total_ns() - pair.before->total_ns());
  });
  total = total_of(*this);
  if (!removed.empty() && !added.empty()) {
    messages.push_back({store::Severity::warning, "unpaired",
                        format_count(removed.size(), "old kernel", "old kernels") + " and " +
                            format_count(added.size(), "new one", "new ones") + " have no counterpart",
                        "If one was renamed, write --pair '" + removed.front()->kernel.short_name + "=" +
                            added.front()->kernel.short_name + "'."});
  }
}

const store::Metric* Comparison::metric(const std::string& name) const {
  for (const Side* side : {&after, &before}) {
    if (const auto found = side->metrics.find(name); found != side->metrics.end()) return &found->second;
  }
  return nullptr;
}

}  // namespace kprof::diff
