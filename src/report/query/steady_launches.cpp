#include "report/query/steady_launches.h"

#include "report/query/profile_metrics.h"
#include "report/store/block.h"

namespace kprof::query {

bool has_every_launch(const View& view) {
  std::uint64_t seen = 0;
  for (const auto& [id, process] : view.report().processes) seen += process.launches_seen.value_or(0);
  return !view.is_filtered() && seen == view.totals().launches;
}

statistics::EachLaunch unchosen_launches(const View& view) {
  return [&view, metrics = ProfileMetrics(view.report())](const auto& visit) {
    const store::Report& report = view.report();
    if (!has_every_launch(view) || is_block(report)) return;
    view.each_launch([&](const store::Launch& launch) {
      const store::Values values = report.values(launch);
      const auto whole = [&](std::string_view name) {
        return static_cast<std::uint32_t>(metrics.number(values, name).value_or(0));
      };
      visit({report.devices.at(launch.device).process,
             launch.id,
             metrics.duration(values).value_or(0),
             launch.kernel,
             {whole("registers_per_thread"), launch.block[0], whole(store::kDynamicSharedMetric)}});
    });
  };
}

std::map<store::Id, double> trial_launches(const View& view) {
  const store::Report& report = view.report();
  const statistics::SteadyStates states = statistics::find_trials(report, unchosen_launches(view));
  const ProfileMetrics metrics(report);
  std::map<store::Id, double> trials;
  view.each_launch([&](const store::Launch& launch) {
    if (states.at(report.devices.at(launch.device).process).is_trial(launch.id))
      trials[launch.id] = metrics.duration(report.values(launch)).value_or(0);
  });
  return trials;
}

}  // namespace kprof::query
