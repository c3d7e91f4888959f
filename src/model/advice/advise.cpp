#include "model/advice/advise.h"

#include <algorithm>
#include <set>

#include "common/base/mapped.h"
#include "common/wire/records.h"
#include "model/advice/estimate.h"
#include "model/advice/facts.h"
#include "model/catalog/rule.h"
#include "model/source/blame.h"
#include "report/store/advice.h"

namespace kprof::advice {
namespace {

using catalog::Rule;

double or_else(const Number& number, double otherwise) {
  const auto* value = std::get_if<double>(&number);
  return value != nullptr ? *value : otherwise;
}

std::optional<store::BlamedLine> blame(const store::Report& report, const store::Launch& launch,
                                       const std::string& cause) {
  using enum source::Cause;
  constexpr std::array kCauses{uncoalesced, bank_conflicts, divergence, spills, atomics,
                               fp64,        instructions,   sectors,    stall};
  static_assert(kCauses.size() == catalog::kBlameCauses.size() + 1);
  const auto index = std::ranges::find(catalog::kBlameCauses, cause) - catalog::kBlameCauses.begin();
  const auto line = source::blame(report, launch, kCauses.at(index), kCauses.at(index) == stall ? cause : "");
  if (!line) return std::nullopt;
  return store::BlamedLine{line->file, line->line, line->text};
}

// One rule, and how it has fared.
struct Trial {
  const Rule& rule;
  store::Id id = 0;
  bool selected = false;
  bool checked = false;
  std::string obstacle;  // the first reason why it could not be checked
};

std::string name_missing_sections(const Rule& rule, const std::vector<std::string>& sections) {
  std::string options;
  for (const std::string& id : rule.sections) {
    if (std::ranges::count(sections, id) == 0) options += " --section " + id;
  }
  return "it also needs" + options;
}

class Adviser {
 public:
  Adviser(const catalog::Tables& tables, const store::Report& report)
      : tables_(tables), report_(report), facts_(report) {
    const std::vector<std::string> sections = mapped(report.sections, &store::Section::name);
    for (const Rule& rule : tables.rules) {
      const bool selected = rule.runs_with(sections);
      trials_.push_back({rule, std::ssize(trials_) + 1, selected, false,
                         selected ? "" : name_missing_sections(rule, sections)});
    }
  }

  bool has_work() const { return std::ranges::any_of(trials_, &Trial::selected); }

  std::vector<store::Finding> examine(const store::Launch& launch) {
    if (wire::is_whole(launch.grid, launch.block) || launch.outcome.method == wire::kInGreenContext) {
      for (Trial& trial : trials_) {
        if (trial.obstacle.empty()) trial.obstacle = "it is for a single kernel that has the whole GPU";
      }
      return {};
    }
    facts_.turn_to(launch);
    std::vector<store::Finding> findings;
    for (Trial& trial : trials_) {
      if (!trial.selected) continue;
      if (auto finding = attempt(trial, launch)) findings.push_back(std::move(*finding));
    }
    drop_symptoms(findings);
    // A remark such as "at the roof" would mislead beside a fault that is worth fixing.
    if (std::ranges::any_of(findings, &store::Finding::worth_fixing)) {
      std::erase_if(findings, [](const store::Finding& finding) { return !finding.saved_ns; });
    }
    return findings;
  }

  void store_rules(store::AdviceWriter& writer) const {
    for (const auto& [rule, id, selected, checked, obstacle] : trials_) {
      const std::string why = obstacle.empty() ? "there was no launch" : obstacle;
      writer.add(id, {rule.id, rule.title, rule.sections.front(), checked ? "" : why, selected});
    }
  }

 private:
  const Rule& rule_of(const store::Finding& finding) const { return trials_.at(finding.rule - 1).rule; }

  // A fault that is not worth fixing explains nothing. Of two that explain each other, the earlier stays.
  void drop_symptoms(std::vector<store::Finding>& findings) const {
    std::set<std::string> symptoms;
    for (const store::Finding& finding : findings) {
      const Rule& rule = rule_of(finding);
      if (symptoms.contains(rule.id) || (finding.saved_ns && !finding.worth_fixing())) continue;
      symptoms.insert(rule.explains.begin(), rule.explains.end());
    }
    std::erase_if(findings,
                  [&](const store::Finding& finding) { return symptoms.contains(rule_of(finding).id); });
  }

  std::optional<store::Finding> attempt(Trial& trial, const store::Launch& launch) {
    const Rule& rule = trial.rule;
    const auto need = [&](const Number& number) -> std::optional<double> {
      const auto* missing = std::get_if<NoNumber>(&number);
      if (missing != nullptr && trial.obstacle.empty()) trial.obstacle = missing->why;
      return missing == nullptr ? std::optional(std::get<double>(number)) : std::nullopt;
    };
    const auto fires = need(facts_.compute(rule.when));
    if (!fires) return std::nullopt;
    if (*fires == 0) {
      trial.checked = true;
      return std::nullopt;
    }
    const auto duration = need(facts_.number(catalog::kDuration));
    if (!duration) return std::nullopt;
    store::Finding finding{launch.id, trial.id, *duration};
    if (rule.saving) {
      const auto saving = need(facts_.compute(*rule.saving));
      const auto working = need(facts_.number(catalog::kWorkingShare));
      if (!saving || !working) return std::nullopt;
      const Estimate gain = estimate(*saving, *working, loads_after(rule));
      finding.saved_ns = *duration * gain.percent / 100;
      finding.capped_by = gain.capped_by;
    }
    trial.checked = true;
    describe(rule, launch, finding);
    return finding;
  }

  // A unit that the chip lacks sets no cap, and one whose relief is unknown keeps its load.
  std::vector<Load> loads_after(const Rule& rule) {
    std::vector<Load> loads;
    for (const std::string& unit : catalog::bottlenecks(tables_)) {
      const double load = or_else(facts_.number(unit), 0);
      if (load <= 0) continue;
      const auto relief = rule.leaves.find(unit);
      const double left = relief == rule.leaves.end() ? 1 : or_else(facts_.compute(relief->second), 1);
      loads.push_back({facts_.label(unit), load * std::max(left, 0.0),
                       unit == catalog::kDramLoad ? kLeastDramShare : kSustainedShare});
    }
    return loads;
  }

  void describe(const Rule& rule, const store::Launch& launch, store::Finding& finding) {
    const Rule::Case& chosen = *std::ranges::find_if(rule.cases, [&](const Rule::Case& which) {
      return !which.when || or_else(facts_.compute(*which.when), 0) != 0;
    });
    finding.evidence = facts_.fill(chosen.evidence);
    finding.change = facts_.fill(chosen.change);
    finding.link = chosen.link;
    if (!chosen.blame.empty()) finding.line = blame(report_, launch, chosen.blame);
  }

  const catalog::Tables& tables_;
  const store::Report& report_;
  Facts facts_;
  std::vector<Trial> trials_;
};

}  // namespace

void advise(const catalog::Catalog& catalog, store::Report& report) {
  Adviser adviser(catalog.tables(), report);
  store::AdviceWriter writer(report);
  if (adviser.has_work()) {
    report.each_launch([&](const store::Launch& launch) {
      for (const store::Finding& finding : adviser.examine(launch)) writer.add(finding);
    });
  }
  adviser.store_rules(writer);
  writer.commit();
}

}  // namespace kprof::advice
