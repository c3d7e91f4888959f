// A user's rules on made-up launches, from the tables to each format.

#include "model/advice/advise.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "catalog/table_folder.h"
#include "report/render/formats.h"
#include "report/store/source.h"
#include "report/store/writer.h"

namespace kprof::advice {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* kTables = R"(
metrics:
  waste: {unit: "%", formula: 1}
  relief: {formula: 1}
sections:
  mine: {title: Mine, rows: [waste]}
rules:
  wasteful:
    title: Work is wasted
    sections: [mine]
    when: waste > 0
    saving: waste
    leaves: {dram_load: relief}
    evidence: It wastes {waste} of {duration}.
    change: Waste less.
    blame: uncoalesced
    link: https://example.org/waste
    cases:
      - {when: waste >= 90, change: Do not launch it.}
  busy:
    title: DRAM is busy
    sections: [mine]
    when: dram_load >= 80
    evidence: At {dram_load}.
    change: Nothing.
)";

struct Sample {
  std::string kernel;
  double duration = 0;
  std::optional<double> waste;
  double dram_load = 0;
  double relief = 1;
  bool has_lines = false;
};

// Line 12 has more excess sectors than line 11.
void add_lines(store::Writer& writer, store::Id launch) {
  const store::Id file =
      writer.add_source_file({"k.cu", "digest", std::string(11, '\n') + "  x = a[9 * i];\n"});
  const store::Id function = writer.add_function("k", {{0, 0, "", "", file, 11}, {0, 16, "", "", file, 12}});
  writer.add_activity(launch, function, 0, {{.warps = 9, .sectors = 90, .excess_sectors = 1}});
  writer.add_activity(launch, function, 16, {{.warps = 1, .sectors = 32, .excess_sectors = 28}});
}

store::Report advised(const std::vector<Sample>& samples) {
  static const catalog::Catalog catalog = test::TableFolder(kTables).load();
  store::Writer writer({}, nullptr);
  const store::Id device = writer.add_device({.process = writer.add_process({}), .name = "GPU"});
  const store::Id duration = writer.add_metric({"duration", "Duration", "ns"});
  const store::Id waste = writer.add_metric({"waste", "Waste", "%"});
  const store::Id dram = writer.add_metric({"dram_load", "DRAM", "%"});
  const store::Id relief = writer.add_metric({"relief"});
  const store::Id working = writer.add_metric({"working_share"});
  writer.add_section({"mine", "Mine", {{waste}}});
  for (const Sample& sample : samples) {
    const std::string& name = sample.kernel;
    const store::Id launch = writer.add_launch(
        {0, device, writer.add_kernel({name, name, name, name}), 0, 0, 0, {1, 1, 1}, {32, 1, 1}});
    store::Value wasted{store::Absence{"not_supported", "no such counter"}};
    if (sample.waste) wasted = {*sample.waste};
    writer.set_outcome(launch, {"window", 1},
                       {{duration, {sample.duration}},
                        {waste, wasted},
                        {dram, {sample.dram_load}},
                        {relief, {sample.relief}},
                        {working, {100.0}}});
    if (sample.has_lines) add_lines(writer, launch);
  }
  store::Report report = writer.finish({});
  advise(catalog, report);
  return report;
}

template <class Write>
std::string print(const Write& write, const store::Report& report) {
  std::ostringstream out;
  write(query::View(report, {}, query::Page::details), {}, out);
  return out.str();
}

json advice_of(const store::Report& report, const query::Selection& selection = {}) {
  std::ostringstream out;
  render::write_json(query::View(report, selection, query::Page::details), out);
  return json::parse(out.str())["advice"];
}

std::vector<std::string> ranking(const json& advice) {
  std::vector<std::string> names;
  for (const json& finding : advice["findings"]) {
    names.push_back(finding["kernel"]["short"].get<std::string>() + " " + finding["rule"].get<std::string>());
  }
  return names;
}

TEST(Advice, RanksByTheTimeSavedOverAllLaunches) {
  const store::Report report =
      advised({{"often", 1000, 30}, {"once", 1000, 50}, {"often", 2000, 20}, {"fine", 6000, 0}});
  const json advice = advice_of(report);
  ASSERT_THAT(ranking(advice), ElementsAre("often wasteful", "once wasteful"));
  const json& first = advice["findings"][0];
  EXPECT_EQ(advice["kernel_ns"], 10000);
  EXPECT_EQ(first["launches"], json({0, 2}));
  EXPECT_EQ(first["launches_ns"], 3000);
  EXPECT_EQ(first["saved_ns"], 700);
  EXPECT_EQ(first["percent_of_program"], 7);
  EXPECT_EQ(first["example_launch"], 2);
  EXPECT_EQ(first["evidence"], "It wastes 20% of 2 us.");

  // A selection keeps the whole program as the measure.
  const json selected = advice_of(report, {{.skip = 1, .count = 1}});
  ASSERT_THAT(ranking(selected), ElementsAre("once wasteful"));
  EXPECT_EQ(selected["findings"][0]["percent_of_program"], 5);
}

TEST(Advice, AFaultBehindARoofRanksBelowAnyThatGains) {
  const json advice = advice_of(advised({{"capped", 9000, 65, 90}, {"relieved", 1000, 65, 85, 0.5}}));
  ASSERT_THAT(ranking(advice), ElementsAre("relieved wasteful", "capped busy", "capped wasteful"));
  EXPECT_EQ(advice["findings"][0]["saved_ns"], 500);
  EXPECT_EQ(advice["findings"][1]["saved_ns"], nullptr);
  EXPECT_EQ(advice["findings"][2]["saved_ns"], 0);
  EXPECT_EQ(advice["findings"][2]["worth_fixing"], false);
  EXPECT_EQ(advice["findings"][2]["capped_by"], "DRAM");
}

TEST(Advice, ALargeKernelsRemarkRanksAboveATrifle) {
  const json advice = advice_of(advised({{"capped", 11000, 65, 90}, {"relieved", 1000, 65, 85, 0.5}}));
  EXPECT_THAT(ranking(advice), ElementsAre("capped busy", "relieved wasteful", "capped wasteful"));
}

TEST(Advice, ARuleWithoutItsInputsSaysWhy) {
  const store::Report report = advised({{"k", 1000, std::nullopt}});
  const json advice = advice_of(report);
  EXPECT_THAT(ranking(advice), IsEmpty());
  EXPECT_THAT(advice["unchecked"],
              testing::IsSupersetOf(
                  {json{{"rule", "wasteful"}, {"explanation", "no such counter"}},
                   json{{"rule", "dominant-stall"}, {"explanation", "it also needs --section stalls"}}}));
  EXPECT_THAT(print(render::write_text, report), HasSubstr("Not checked: wasteful (no such counter)"));
}

TEST(Advice, NamesTheLineInEveryFormat) {
  const store::Report report = advised({{"k", 2000, 95, 17, 1, true}, {"capped", 6000, 50, 90}});
  EXPECT_EQ(advice_of(report)["findings"][0]["source"],
            (json{{"file", "k.cu"}, {"line", 12}, {"text", "x = a[9 * i];"}}));
  EXPECT_THAT(print(render::write_text, report), HasSubstr(R"(
Advice, by the share of all profiled kernel time (8.0 us) that it could save

    20%  k: Work is wasted (up to 1.6 us, 80% of 1 launch)
         k.cu:12: x = a[9 * i];
         It wastes 95% of 2 us.
         Do not launch it. Next limit: DRAM.
         https://example.org/waste

      -  capped: DRAM is busy
         At 90%.
         Nothing.

      -  capped: Work is wasted (not worth fixing; limit: DRAM)
)"));
  const std::string csv = print(render::write_csv, report);
  EXPECT_THAT(csv, HasSubstr(R"("Mine","","","","wasteful","OPT","It wastes 95% of 2 us. Do not launch it. )"
                             R"(Next limit: DRAM. The line is k.cu:12. See https://example.org/waste",)"
                             R"("global","80")"));
  EXPECT_THAT(csv, HasSubstr(R"("Mine","","","","busy","INF","At 90%. Nothing.","","")"));
}

TEST(Advice, AKernelsNameStaysText) {
  const store::Report report = advised({{"k\033[2J", 1000, 50}});
  EXPECT_THAT(print(render::write_text, report),
              testing::AllOf(HasSubstr("k\\x1b[2J: Work is wasted"), Not(HasSubstr("\033"))));
}

}  // namespace
}  // namespace kprof::advice
