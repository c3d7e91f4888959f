#include "report/diff/side.h"

#include <algorithm>
#include <numeric>

#include "common/base/text.h"
#include "report/query/fold.h"

namespace kprof::diff {
namespace {

using Kept = std::vector<std::pair<std::string, store::Id>>;

template <class Test>
bool any_input(const store::Metric& metric, Test test) {
  return metric.raw ? test(metric.name) : std::ranges::any_of(metric.inputs, test);
}

Kept choose_metrics(const store::Report& report, const std::set<std::string>& extra, Side& side) {
  Kept kept;
  const auto keep = [&](const std::string& name, store::Id id) {
    if (!side.metrics.try_emplace(name, report.metrics.at(id)).second) return;
    side.order.push_back(name);
    kept.emplace_back(name, id);
  };
  if (const store::Id duration = report.duration_metric()) keep(kDuration, duration);
  for (const store::Section& section : report.sections) {
    for (const store::Row& row : section.rows) keep(report.metrics.at(row.metric).name, row.metric);
  }
  for (const auto& [id, metric] : report.metrics) {
    side.every_name.push_back(metric.name);
    if (extra.contains(metric.name)) keep(metric.name, id);
  }
  return kept;
}

void add_values(const store::Values& values, const Kept& kept, Group& group) {
  for (const auto& [name, id] : kept) {
    const store::Value* value = values.find(id);
    if (value == nullptr) continue;
    if (const auto* number = std::get_if<double>(&value->content)) group.numbers[name].push_back(*number);
    if (const auto* text = std::get_if<std::string>(&value->content)) group.texts.try_emplace(name, *text);
  }
}

void read_groups(const store::Report& report, const Kept& kept, std::vector<Group>& groups) {
  const query::View whole(report, {}, query::Page::details);
  for (const std::vector<store::Id>& launches : query::group_launches(whole, query::Summary::per_shape)) {
    const store::Launch first = report.launch(launches.front());
    Group& group = groups.emplace_back(Group{report.kernels.at(first.kernel), first.grid, first.block,
                                             report.devices.at(first.device).name, launches.size()});
    for (const store::Id launch : launches) add_values(report.values(report.launch(launch)), kept, group);
  }
}

}  // namespace

const std::vector<double>* Group::find(const std::string& metric) const {
  const auto found = numbers.find(metric);
  return found != numbers.end() ? &found->second : nullptr;
}

double Group::total_ns() const {
  const std::vector<double>* times = find(kDuration);
  return times != nullptr ? std::reduce(times->begin(), times->end()) : 0;
}

Side Side::read(const std::string& path, const std::set<std::string>& extra) {
  return of(store::Report::open(path), path, extra);
}

Side Side::of(const store::Report& report, const std::string& path, const std::set<std::string>& extra) {
  Side side{.path = path, .run = report.run, .messages = report.messages};
  for (const auto& [id, device] : report.devices) side.devices.push_back(device);
  try {
    if (store::is_trace(report)) {
      throw UserError(path + " is a trace, and kprof diff compares profiles",
                      "Profile both versions with kprof -o FILE APP.");
    }
    read_groups(report, choose_metrics(report, extra, side), side.groups);
  } catch (const store::DatabaseError& error) {
    throw store::damaged_report(path, error);
  }
  if (side.groups.empty()) {
    throw UserError(
        path + " holds no profiled launch",
        "kprof diff compares the reports of kprof -o. To see why this one is empty: kprof -i " + path);
  }
  return side;
}

Nature nature_of(const store::Metric& metric) {
  const auto is_measured = [](const std::string& name) {
    return !name.starts_with("launch__") && !name.starts_with("device__") &&
           !contains(name, "__maximum_warps");
  };
  if (metric.unit == "ns" || metric.unit == "cycle" || metric.unit == "hz") return Nature::time;
  if (!any_input(metric, is_measured)) return Nature::fixed;
  return metric.integer ? Nature::count : Nature::time;
}

bool is_rate(const store::Metric& metric) {
  return metric.unit != "hz" &&
         (metric.unit.ends_with("/s") || any_input(metric, [](const std::string& name) {
            return (contains(name, ".pct_of_peak_") || contains(name, ".per_cycle_")) &&
                   !contains(name, "__warps_");
          }));
}

}  // namespace kprof::diff
