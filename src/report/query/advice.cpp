#include "report/query/advice.h"

#include <algorithm>

#include "report/query/steady_launches.h"

namespace kprof::query {

AdviceView::AdviceView(const View& view)
    : view_(view), advice_(view.report()), timed_(view), trials_(trial_launches(view)) {}

const store::Section* AdviceView::section(const store::Rule& rule) const {
  const auto found = std::ranges::find(view_.sections(), rule.section, &store::Section::name);
  return rule.selected && found != view_.sections().end() ? &*found : nullptr;
}

double AdviceView::kernel_ns() const {
  double total = advice_.kernel_ns() + timed_.total_ns();
  for (const auto& [launch, ns] : trials_) total -= ns;
  return total;
}

void AdviceView::each_finding(store::Id launch,
                              const std::function<void(const store::Finding&)>& visit) const {
  advice_.each_finding(launch, [&](const store::Finding& finding) {
    if (section(rule(finding)) != nullptr) visit(finding);
  });
}

std::vector<RankedFinding> AdviceView::ranked() const {
  std::vector<store::Id> launches;
  view_.each_launch([&](const store::Launch& launch) {
    if (!trials_.contains(launch.id)) launches.push_back(launch.id);
  });
  return ranked(launches, true);
}

std::vector<RankedFinding> AdviceView::ranked(const std::vector<store::Id>& launches, bool with_timed) const {
  struct Group {
    RankedFinding finding;
    double launch_ns = 0;
    double saved_ns = 0;
  };
  const auto weight = [](const store::Finding& finding) {
    return std::pair(finding.saved_ns.value_or(0), finding.launch_ns);
  };
  std::map<std::pair<store::Id, store::Id>, Group> groups;
  for (const store::Id id : launches) {
    const store::Launch launch = view_.report().launch(id);
    TimedLaunches::Share more = timed_.behind(id);
    if (!with_timed || more.is_uneven) more = {};
    each_finding(launch.id, [&](const store::Finding& finding) {
      auto& [group, launch_ns, saved_ns] = groups[{launch.kernel, finding.rule}];
      if (group.launches.empty() || weight(finding) > weight(group.total)) group.total = finding;
      group.kernel = launch.kernel;
      group.launches.push_back(launch.id);
      group.timed += more.launches;
      launch_ns += finding.launch_ns + more.ns;
      saved_ns += finding.saved_ns.value_or(0) *
                  (more.ns > 0 && finding.launch_ns > 0 ? 1 + (more.ns / finding.launch_ns) : 1);
    });
  }
  std::vector<RankedFinding> result;
  for (auto& [key, group] : groups) {
    store::Finding& total = result.emplace_back(std::move(group.finding)).total;
    total.launch_ns = group.launch_ns;
    if (total.saved_ns) total.saved_ns = group.saved_ns;
  }
  std::ranges::stable_sort(result, std::greater(), [](const RankedFinding& finding) {
    const store::Finding& total = finding.total;
    // A remark counts as the least saving that is worth a fix, so a large kernel's comes before a trifle.
    const double gain = !total.saved_ns        ? total.least_worthwhile_ns()
                        : total.worth_fixing() ? *total.saved_ns
                                               : 0;
    return std::pair(gain, total.launch_ns);
  });
  return result;
}

}  // namespace kprof::query
