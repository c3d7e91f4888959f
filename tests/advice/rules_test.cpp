// Reading rules, and the arithmetic of an estimate.

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "catalog/table_folder.h"
#include "model/advice/estimate.h"
#include "model/catalog/tables.h"

namespace kprof::advice {
namespace {

using test::built_in;
using test::refusal;
using test::TableFolder;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

// The lines of `more` start at line 7.
std::string rule_with(const std::string& more, const std::string& evidence = "Slow.") {
  return "rules:\n  mine:\n    sections: [launch]\n    when: waves < 1\n    evidence: " + evidence +
         "\n    change: Hurry.\n" + more;
}

std::string mistake(const std::string& yaml) {
  return refusal([&] { TableFolder(yaml).load(); });
}

TEST(Rules, AMistakeNamesFileLineAndCause) {
  const std::vector<std::array<std::string, 3>> cases{
      {rule_with("    saving: 100 * wavs\n"), ":7: unknown metric 'wavs'", "waves"},
      {rule_with("    saving: 1 +\n"), ":7: cannot read the formula", "1 +"},
      {rule_with("    savings: 1\n"), ":7: unknown key 'savings'", "Did you mean saving"},
      {rule_with("    leaves: {dram_load: 0}\n"), ":7: 'leaves' caps a saving", "Add 'saving'"},
      {rule_with("    saving: 1\n    leaves: {waves: 0}\n"), ":8: 'waves' is not a bottleneck", "dram_load"},
      {rule_with("    link: javascript:alert(1)\n"), ":7: 'javascript:alert(1)' is not a link", "https://"},
      {rule_with("    explains: [luck]\n"), ":7: 'luck' is not another rule", "--list-rules"},
      {rule_with("    blame: luck\n"), ":7: no line can be blamed for 'luck'", "bank_conflicts"},
      {rule_with("    blame: stall_barier\n"), ":7: unknown metric 'stall_barier'", "stall_barrier"},
      {rule_with("    blame: stall_memory\n"), ":7: no line can be blamed for 'stall_memory'", "stall_long"},
      {rule_with("    cases:\n      - change: Wait.\n"), ":8: ", "lacks the key 'when'"},
      {rule_with("", "Only {wavs}."), ":5: unknown metric 'wavs'", "waves"},
      {rule_with("", "Only {waves."), ":5: the brace at character 6 has no partner", "{{"},
      {rule_with("", std::string(4001, 'x')), ":5: 'evidence' takes 1 to 4000", ""},
      {"rules:\n  mine: {sections: [launch], when: 1, change: Hurry.}\n", ":2: 'mine' lacks", "'evidence'"},
      {"rules:\n  mine:\n    when: 1\n    evidence: A\n    change: B\n    sections: [lanuch]\n",
       ":6: unknown section 'lanuch'", "launch"},
  };
  for (const auto& [yaml, cause, way_out] : cases) {
    EXPECT_THAT(mistake(yaml), AllOf(HasSubstr("mine.yaml" + cause), HasSubstr(way_out))) << yaml;
  }
}

TEST(Rules, AnyLetterCaseAndLineEndReadsTheSame) {
  const catalog::Catalog catalog =
      TableFolder(
          "\xef\xbb\xbfRules:\r\n  Small-Grid:\r\n    Sections: Launch\r\n    WHEN: Waves < 1\r\n"
          "    Evidence: Only { Waves } {{waves}}.\r\n    Change: Hurry.\r\n")
          .load();
  const auto& rules = catalog.tables().rules;
  ASSERT_EQ(rules.size(), built_in().tables().rules.size());
  const catalog::Rule& rule = *std::ranges::find(rules, "small-grid", &catalog::Rule::id);
  EXPECT_THAT(rule.sections, ElementsAre("launch"));
  EXPECT_THAT(rule.when.expression.inputs, ElementsAre("waves"));
  EXPECT_THAT(rule.cases.at(0).evidence.metrics, ElementsAre("waves"));
  EXPECT_THAT(rule.cases.at(0).evidence.texts, ElementsAre("Only ", " {waves}."));
}

// Built-in files skip the checks that only a user's can fail, to start sooner.
TEST(Rules, TheBuiltInOnesPassEveryCheckAndLinkToTheGuide) {
  const auto checked = catalog::Catalog::load({KPROF_SOURCE_DIR "/sections"});
  ASSERT_FALSE(checked.tables().rules.empty());
  for (const catalog::Rule& rule : checked.tables().rules) {
    EXPECT_FALSE(rule.origin.built_in);
    EXPECT_TRUE(rule.runs_with(checked.section_ids({.sets = {"full"}}))) << rule.id;
    for (const catalog::Rule::Case& which : rule.cases) {
      EXPECT_THAT(which.link, HasSubstr("cuda-c-best-practices-guide/index.html#")) << rule.id;
    }
  }
}

TEST(Estimate, IsTheFaultsCostUntilAUnitAllowsNoMore) {
  const std::vector<Load> loads{{"L1", 9}, {"DRAM", 42.5}};
  const Estimate free = estimate(25, 80, loads);
  EXPECT_DOUBLE_EQ(free.percent, 20);
  EXPECT_EQ(free.capped_by, "");
  // DRAM needs 42.5 / 0.85 of the 80 points.
  const Estimate capped = estimate(65, 80, loads);
  EXPECT_DOUBLE_EQ(capped.percent, 30);
  EXPECT_EQ(capped.capped_by, "DRAM");
}

TEST(Estimate, IsWorthwhileOnlyIfItIsSoAtAUnitsLeastShare) {
  const auto gain = [](double load, double least_share) {
    return estimate(100, 100, std::vector<Load>{{"unit", load, least_share}}).percent;
  };
  EXPECT_NEAR(gain(78.2, kSustainedShare), 8, 1e-9);
  EXPECT_NEAR(gain(78.2, kLeastDramShare), 2.25, 1e-9);
  EXPECT_NEAR(gain(68, kLeastDramShare), 20, 1e-9);
}

RC_GTEST_PROP(Estimate, StaysWithinTheFaultAndEveryUnit, (std::int8_t saving, std::uint8_t working)) {
  std::vector<Load> loads;
  for (const int load : *rc::gen::container<std::vector<int>>(rc::gen::inRange(0, 120))) {
    const double before = estimate(saving, working, loads).percent;
    loads.push_back({"unit", static_cast<double>(load), *rc::gen::element(kLeastDramShare, kSustainedShare)});
    const double after = estimate(saving, working, loads).percent;
    RC_ASSERT(after >= 0 && after <= before);
    RC_ASSERT(after <= std::max<double>(saving, 0));
    RC_ASSERT(after == 0 || after + load <= std::min<double>(working, 100));
  }
}

}  // namespace
}  // namespace kprof::advice
