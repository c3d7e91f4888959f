#pragma once

#include "report/query/timed_launches.h"
#include "report/store/advice.h"

namespace kprof::query {

// What one rule found in the launches of one kernel.
struct RankedFinding {
  store::Id kernel = 0;
  std::vector<store::Id> launches;
  store::Finding total;     // the times are sums; the rest is from the launch that could save most
  std::uint64_t timed = 0;  // further launches like them, which were only timed, and are in the sums
};

// The advice that belongs to a view's launches and sections. The view must outlive it.
class AdviceView {
 public:
  explicit AdviceView(const View& view);

  const store::Rule& rule(const store::Finding& finding) const { return advice_.rules.at(finding.rule); }
  const std::map<store::Id, store::Rule>& rules() const { return advice_.rules; }
  // The view's section that a rule belongs to; null if the rule is not shown.
  const store::Section* section(const store::Rule& rule) const;
  // Of the whole report, less autotuning.
  double kernel_ns() const;

  void each_finding(store::Id launch, const std::function<void(const store::Finding&)>& visit) const;
  // By the time saved; then what is not worth fixing, and remarks, by the time that their launches take.
  // Leaves out an autotuner's launches, whose builds it has mostly thrown away.
  std::vector<RankedFinding> ranked() const;
  std::size_t autotuning_launches() const { return trials_.size(); }
  // Of just these launches.
  std::vector<RankedFinding> ranked(const std::vector<store::Id>& launches, bool with_timed = false) const;

 private:
  const View& view_;
  store::Advice advice_;
  TimedLaunches timed_;
  std::map<store::Id, double> trials_;
};

}  // namespace kprof::query
