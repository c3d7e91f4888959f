#include <algorithm>

#include "common/base/text.h"
#include "common/wire/records.h"
#include "report/query/kernel_totals.h"
#include "report/query/profile_metrics.h"
#include "report/query/steady_launches.h"
#include "report/query/timed_launches.h"

namespace kprof::query {
namespace {

constexpr std::array kListed = {"dram_bandwidth",     "dram_throughput", "l2_throughput",
                                "compute_throughput", "tensor_load",     "issue_load",
                                "achieved_occupancy"};

std::vector<Figure> figures_of(const store::Report& report, const std::string& sorted_by) {
  std::vector<Figure> found;
  for (const auto& [id, metric] : report.metrics) {
    const bool is_order = lower_case(metric.name) == lower_case(sorted_by) && metric.name != "duration";
    if (std::ranges::count(kListed, metric.name) > 0 || is_order) found.push_back({metric.name, metric.unit});
  }
  return found;
}

Reading read(const ProfileMetrics& metrics, const store::Launch& launch, const store::Values& values,
             double ns, std::vector<Figure> figures) {
  const auto number = [&](std::string_view name) { return metrics.number(values, name); };
  const double blocks = static_cast<double>(launch.grid[0]) * launch.grid[1] * launch.grid[2];
  const bool has_grid = !wire::is_whole(launch.grid, launch.block);
  std::optional<Verdict> verdict;
  if (launch.outcome.method != wire::kInGreenContext)
    verdict = judge(number, {ns, blocks, has_grid ? number("sm_count").value_or(0) : 0});
  for (Figure& figure : figures) figure.value = number(figure.name);
  if (std::ranges::none_of(figures, [](const Figure& figure) { return figure.value.has_value(); }))
    return {verdict, {}, {"no_counters", "the section speed-of-light was not measured"}};
  return {verdict, std::move(figures)};
}

}  // namespace

Ranking rank_profile(const View& view, const OnRanked& on_ranked) {
  const store::Report& report = view.report();
  const ProfileMetrics metrics(report);
  const std::vector<Figure> figures = figures_of(report, view.order().metric);
  const statistics::SteadyStates steady = statistics::find_steady_states(report, unchosen_launches(view));
  const TimedLaunches timed(view);
  Ranking ranking;
  KernelTotals totals(view, figures);
  // Launches that were left out may lie between any two.
  const bool has_all = has_every_launch(view);
  ChainFinder chains(report);
  view.each_launch([&](const store::Launch& launch) {
    const store::Values values = report.values(launch);
    const statistics::SteadyState& state = steady.at(report.devices.at(launch.device).process);
    const std::optional<double> ns = metrics.duration(values);
    const TimedLaunches::Share more = timed.behind(launch.id);
    const ChainFinder::Stream stream(0, launch.device, launch.stream);
    if (!ns || !state.contains(launch.id)) chains.interrupt(stream);
    if (!ns) {
      ranking.untimed_launches += 1 + more.launches;
    } else if (!state.contains(launch.id)) {
      ++ranking.set_up_launches;
      ranking.set_up_ns += *ns;
      ranking.tuning_ns += state.is_trial(launch.id) ? *ns : 0;
    } else {
      if (!ranking.has_loop) ranking.steps = state.steps;
      ranking.has_loop |= state.loop.has_value();
      const Reading reading = read(metrics, launch, values, *ns, figures);
      totals.add(launch.kernel, 1 + more.launches, *ns + more.ns, reading);
      if (on_ranked) on_ranked(launch, reading);
      if (has_all) chains.add(stream, launch.kernel, *ns, reading.verdict);
      totals.add_origin(launch.kernel, view.origins().of_launch(launch.id), *ns + more.ns);
      if (more.is_uneven) totals.mark_uneven(launch.kernel);
    }
  });
  for (const store::Tally& tally : timed.others) {
    totals.add(tally.kernel, tally.timed, static_cast<double>(tally.total_ns),
               {.why_blank = {"only_timed", "its launches were only timed"}});
  }
  ranking.untimed_launches += timed.untimed;
  ranking.chains = chains.finish();
  totals.finish(ranking);
  return ranking;
}

}  // namespace kprof::query
