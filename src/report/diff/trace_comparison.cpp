#include "report/diff/trace_comparison.h"

#include <algorithm>
#include <cmath>

#include "common/base/units.h"
#include "report/diff/conditions.h"
#include "report/diff/match.h"

namespace kprof::diff {
namespace {

using Half = TraceRow::Half;

constexpr double kErrorsFor95Percent = 2;
// Launches that not every step makes, or that a loop's ends cut off, blur the average by this share.
constexpr double kLaunchDrift = 0.1;

double steps_of(const TraceSide& side) { return std::max(static_cast<double>(side.ranking.steps), 1.0); }

// With the drift between runs as its least noise. `error` is absent if nothing repeats.
Change change_of_time(double old_ns, double new_ns, std::optional<double> error) {
  Change change{old_ns, new_ns};
  const double drift = kDriftBetweenRuns * old_ns;
  if (error) change.noise = std::max(drift, kErrorsFor95Percent * *error);
  change.judge(change.noise.value_or(drift));
  return change;
}

Change change_of_launches(double before, double after) {
  const bool is_whole = before == std::floor(before) && after == std::floor(after);
  Change change{before, after, is_whole ? 0 : std::min(kLaunchDrift * before, 0.5)};
  change.judge(*change.noise);
  return change;
}

// The variance of the mean launch's time. A kernel with one launch borrows the other side's spread.
std::optional<double> variance_of_means(const TraceComparison& comparison, const Half& before,
                                        const Half& after) {
  const auto find = [](const TraceSide& side, const Half& half) {
    const auto found = side.variances.find(half.name);
    return found != side.variances.end() ? std::optional(found->second) : std::nullopt;
  };
  const std::optional<double> one = find(comparison.before, before);
  const std::optional<double> other = find(comparison.after, after);
  if (!one && !other) return std::nullopt;
  return ((one ? *one : *other) / static_cast<double>(before.totals->launches)) +
         ((other ? *other : *one) / static_cast<double>(after.totals->launches));
}

TraceRow row_of(const TraceComparison& comparison, const Half& before, const Half& after, bool is_kernel) {
  const auto sums = [](const TraceSide& side, const Half& half) {
    if (half.totals == nullptr) return std::pair(0.0, 0.0);
    return std::pair(half.totals->total_ns / steps_of(side),
                     static_cast<double>(half.totals->launches) / steps_of(side));
  };
  const auto [old_ns, old_launches] = sums(comparison.before, before);
  const auto [new_ns, new_launches] = sums(comparison.after, after);
  TraceRow row{before, after, change_of_time(old_ns, new_ns, 0),
               change_of_launches(old_launches, new_launches)};
  if (before.totals == nullptr || after.totals == nullptr) return row;
  std::optional<double> error;
  if (!is_kernel && std::max(before.totals->launches, after.totals->launches) > 1) error = 0;
  if (const auto variance = is_kernel ? variance_of_means(comparison, before, after) : std::nullopt)
    error = std::sqrt(*variance);
  row.duration = change_of_time(old_ns / old_launches, new_ns / new_launches, error);
  row.time = change_of_time(old_ns, new_ns,
                            error ? std::optional(*error * std::min(old_launches, new_launches)) : error);
  return row;
}

void sort_by_change(std::vector<TraceRow>& rows) {
  std::ranges::stable_sort(rows, std::greater(),
                           [](const TraceRow& row) { return std::abs(row.time.difference()); });
}

Half half_of(const TraceSide& side, const Group* group) {
  if (group == nullptr) return {};
  const query::RankedKernel& kernel = side.ranking.kernels.at(group - side.groups.data());
  return {group->kernel.short_name, &kernel, kernel.verdict};
}

std::vector<TraceRow> rows_by_name(const TraceComparison& comparison,
                                   std::vector<query::RankedGroup> query::Ranking::* list) {
  std::map<std::string, std::pair<Half, Half>> halves;
  for (const query::RankedGroup& group : comparison.before.ranking.*list)
    halves[group.name].first = {group.name, &group};
  for (const query::RankedGroup& group : comparison.after.ranking.*list)
    halves[group.name].second = {group.name, &group};
  std::vector<TraceRow> rows;
  rows.reserve(halves.size());
  for (const auto& [name, both] : halves) rows.push_back(row_of(comparison, both.first, both.second, false));
  sort_by_change(rows);
  return rows;
}

// The kernels' noise adds up as if it were independent.
void add_totals(TraceComparison& comparison) {
  Change time;
  Change launches;
  std::optional<double> error;
  for (const TraceRow& row : comparison.kernels) {
    time = {time.old_median + row.time.old_median, time.new_median + row.time.new_median};
    launches = {launches.old_median + row.launches.old_median, launches.new_median + row.launches.new_median};
    if (row.time.noise) error = std::hypot(error.value_or(0), *row.time.noise / kErrorsFor95Percent);
  }
  comparison.total = change_of_time(time.old_median, time.new_median, error);
  comparison.total_launches = change_of_launches(launches.old_median, launches.new_median);
}

void add_step(TraceComparison& comparison) {
  const auto compare_part = [&](double (*part)(const query::GpuTime&)) {
    // As a share, because the parts are summed over processes.
    const auto of = [&](const TraceSide& side) {
      const query::GpuTime time = side.ranking.gpu_time.value_or(query::GpuTime());
      return time.total() > 0 ? time.step * part(time) / time.total() : 0;
    };
    return change_of_time(of(comparison.before), of(comparison.after), 0);
  };
  comparison.step = compare_part([](const query::GpuTime& time) { return time.total(); });
  comparison.copies = compare_part([](const query::GpuTime& time) { return time.copies; });
  comparison.waits =
      compare_part([](const query::GpuTime& time) { return time.total() - time.kernels - time.copies; });
  // A sliver of the step may double without mattering.
  for (Change* part : {&*comparison.copies, &*comparison.waits})
    part->judge(*(part->noise = comparison.step->noise));
}

// Steps are found from the launches alone, so one side's may be two of the other's.
void doubt_steps(TraceComparison& comparison) {
  std::vector<double> factors;
  for (const TraceRow& row : comparison.kernels) {
    if (row.duration) factors.push_back(row.launches.new_median / row.launches.old_median);
  }
  const auto is_common = [&](double factor) {
    return std::abs((factor / factors.front()) - 1) < kLaunchDrift;
  };
  if (factors.size() < 2 || std::abs(factors.front() - 1) < kLaunchDrift ||
      !std::ranges::all_of(factors, is_common))
    return;
  comparison.messages.push_back(
      {store::Severity::warning, "steps_differ",
       "a new step launches every kernel " + format_fixed(factors.front(), 1) +
           " times as often as an old one",
       "If the steps were only cut differently, run as many in both and give --whole-run."});
}

}  // namespace

TraceComparison::TraceComparison(const TraceSide& old_side, const TraceSide& new_side,
                                 const std::vector<std::string>& asked_pairs,
                                 const names::KernelFilter& filter)
    : before(old_side),
      after(new_side),
      per_step(old_side.ranking.steps > 0),
      messages(compare_trace_conditions(old_side, new_side)) {
  const Matches matches =
      select(match(before.groups, after.groups, asked_pairs, false), filter, before, after);
  const auto add = [&](const Group* old_group, const Group* new_group) {
    kernels.push_back(row_of(*this, half_of(before, old_group), half_of(after, new_group), true));
  };
  for (const Match& pair : matches.pairs) add(pair.before, pair.after);
  for (const Group* group : matches.removed) add(group, nullptr);
  for (const Group* group : matches.added) add(nullptr, group);
  sort_by_change(kernels);
  add_totals(*this);
  if (!matches.removed.empty() && !matches.added.empty()) messages.push_back(warn_of_unpaired(matches));
  if (!filter.wanted().empty()) return;
  ranges = rows_by_name(*this, &query::Ranking::ranges);
  operators = rows_by_name(*this, &query::Ranking::operators);
  if (before.ranking.operators.empty() != after.ranking.operators.empty()) {
    messages.push_back({store::Severity::warning, "operators_missing",
                        after.ranking.operators.empty()
                            ? "the new trace has no operators, so all read as removed"
                            : "the old trace has no operators, so all read as added",
                        "Record both with kprof top, or with kprof trace --call-stack."});
  }
  if (!per_step) return;
  add_step(*this);
  doubt_steps(*this);
}

}  // namespace kprof::diff
