#include "report/query/size_fits.h"

namespace kprof::query {

std::vector<KernelFit> size_fits(const View& view) {
  const store::Report& report = view.report();
  const store::Id duration = report.metric_named("gpu__time_duration.sum");
  const store::Id dram = report.metric_named("dram_bytes");
  const store::Id l2 = report.metric_named("l2_bytes");
  // Without the flush, a launch's traffic depends on the launches before it.
  if (duration == 0 || (dram == 0 && l2 == 0) || report.run.cache_control != "all") return {};

  std::map<std::tuple<store::Id, std::string, store::Id>, std::vector<analysis::Timing>> groups;
  view.each_launch([&](const store::Launch& launch) {
    const store::Values values = report.values(launch);
    const store::Id metric = values.number(dram) ? dram : l2;
    const auto bytes = values.number(metric);
    const auto time = values.number(duration);
    if (bytes && time)
      groups[{launch.kernel, report.devices.at(launch.device).name, metric}].push_back({*bytes, *time});
  });
  std::vector<KernelFit> fits;
  for (auto& [key, launches] : groups) {
    const auto& [kernel, device, metric] = key;
    if (const auto fit = analysis::fit_sizes(std::move(launches)))
      fits.push_back({kernel, device, report.metrics.at(metric).name, *fit});
  }
  return fits;
}

}  // namespace kprof::query
