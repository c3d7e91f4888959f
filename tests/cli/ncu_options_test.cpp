// The options that scripts written for ncu use.

#include "harness.h"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class NcuOptions : public KprofTest {};

TEST_F(NcuOptions, KernelIdCountsInvocationsForEachKernelAndStream) {
  const std::string app = " app launch:a:1 launch:b:2 launch:a:3 launch:a:4:0:9 launch:b:5 launch:a:6:0:9";
  ASSERT_EQ(kprof("-o run" + app).status, 0);
  for (const auto& [id, grids] : std::vector<std::pair<std::string, std::vector<double>>>{
           {"::a:2", {3, 6}}, {":9::", {4, 6}}, {"1:7:regex:a|b:1", {1, 2}}, {"::b:1|2", {2, 5}}}) {
    for (const std::string& source : {app, std::string(" -i run.kprof")}) {
      const std::string options = "--json --kernel-id '" + id + "'";
      EXPECT_EQ(kprof(options + source).values("duration"), grids) << id << source;
    }
  }
  EXPECT_THAT(kprof("--json --kernel-id ::a:9" + app).message("no_launch_matched"),
              HasSubstr("count from 1"));
}

TEST_F(NcuOptions, OneThatCannotApplyGetsALineAndAnUnsupportedOneTheAlternative) {
  const Result ignored = kprof("--json --clock-control base --apply-rules no app launch:k");
  EXPECT_THAT(ignored.outcomes(), ElementsAre("alone"));
  EXPECT_THAT(ignored.err, HasSubstr("never changes clocks"));
  EXPECT_THAT(ignored.err, HasSubstr("--apply-rules has no effect"));
  for (const auto& [option, alternative] :
       std::vector<std::pair<std::string, std::string>>{{"--filter-mode per-gpu", "--devices"},
                                                        {"--open-in-ui", "--html"},
                                                        {"--mode=launch", "--remote"}}) {
    const Result refused = kprof(option + " app print:ran");
    EXPECT_EQ(refused.status, 2);
    EXPECT_EQ(refused.out, "");
    EXPECT_THAT(refused.err, HasSubstr(alternative));
  }
}

TEST_F(NcuOptions, NamesTakeTheFormThatIsAskedFor) {
  const std::string app = " --csv --section occupancy app launch:_Z5scaleIfEvPT_";
  EXPECT_THAT(kprof(app).out, HasSubstr("\"void scale<float>(float *)\""));
  EXPECT_THAT(kprof("--print-kernel-base function" + app).out, HasSubstr("\"scale\""));
  EXPECT_THAT(kprof("--print-kernel-base mangled" + app).out, HasSubstr("\"_Z5scaleIfEvPT_\""));
  EXPECT_THAT(kprof("--print-metric-name name" + app).out,
              HasSubstr("\"sm__warps_active.avg.pct_of_peak_sustained_active\""));
}

TEST_F(NcuOptions, AnImportTellsShapesApartByDynamicSharedMemoryAsARunDoes) {
  ASSERT_EQ(kprof("--metrics duration -f -o run app shared:k:0 shared:k:64 shared:k:0 shared:k:64").status,
            0);
  const Json report = kprof("-i run.kprof --filter-mode per-launch-config --json").json();
  ASSERT_EQ(report["launches"].size(), 2U);
  EXPECT_EQ(report["launches"][1]["id"], 1);
}

TEST_F(NcuOptions, LaunchesThatWereOnlyTimedAreNeverShownAsMeasured) {
  ASSERT_EQ(kprof("--filter-mode per-launch-config -o run app launch:k tally:k:99").status, 0);
  const Json report = kprof("-i run.kprof --json").json();
  EXPECT_EQ(report["totals"]["measured"], 1);
  EXPECT_EQ(report["launches"].size(), 1U);
  EXPECT_EQ(report["other_launches"][0]["launches"], 99);
  EXPECT_EQ(report["other_launches"][0]["total_ns"], 99 * 2000);
  EXPECT_THAT(kprof("-i run.kprof").out, HasSubstr("not measured, only counted and timed"));
}

}  // namespace
