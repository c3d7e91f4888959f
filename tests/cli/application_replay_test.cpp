// The fake agent exits with 99 if it is ever handed the passes of another launch.

#include <csignal>

#include "harness.h"

namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

const std::string kMetric = "lts__t_sector_hit_rate.pct";  // takes 2 passes on GH100
const std::string kOptions = "--json --replay-mode application --metrics " + kMetric;

class ApplicationReplay : public KprofTest {
 protected:
  Result replay(const std::string& arguments) { return kprof(kOptions + " " + arguments); }
};

TEST_F(ApplicationReplay, RunsOncePerPassOfEveryConfig) {
  const Result result = kprof(
      kOptions + ",pcie__read_bytes.sum --save-stream s app print:run launch:a:1 launch:b:2 launch:a:1");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.outcomes(), AllOf(Each("application"), testing::SizeIs(3)));
  EXPECT_THAT(result.values(kMetric), ElementsAre(1, 2, 1));
  EXPECT_THAT(result.values("pcie__read_bytes.sum"), ElementsAre(1, 2, 1));
  const Json report = result.json();
  const int passes = report["devices"][0]["passes"];
  EXPECT_GE(passes, 3);
  EXPECT_EQ(report["totals"]["runs"], passes);
  EXPECT_EQ(report["totals"]["replays"], 3 * passes);
  EXPECT_EQ(result.out.find('{'), passes * std::string("run\n").size());
  EXPECT_EQ(report["processes"].size(), 1);
  EXPECT_THAT(result.codes(), IsEmpty());
  EXPECT_EQ(kprof("--json --from-stream s").json()["launches"], report["launches"]);
}

TEST_F(ApplicationReplay, KernelsThatMayWaitForTheProgramAreTriedFirst) {
  const Result result = replay("app launch:a:1 launch:may_wait:2 launch:may_wait_and_does:3");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.outcomes(), ElementsAre("application", "application", "application_range"));
  EXPECT_THAT(result.values(kMetric), ElementsAre(1, 2, 3));
  EXPECT_EQ(result.json()["totals"]["runs"], 3);
}

TEST_F(ApplicationReplay, StopsWhenNothingIsLeftToMeasure) {
  for (const char* steps : {"", "access:1 launch:a", "graph:node"}) {
    EXPECT_EQ(replay(std::string("app ") + steps).json()["totals"]["runs"], 1) << steps;
  }
}

TEST_F(ApplicationReplay, GraphNodesAreMeasuredInTheFirstRunOnly) {
  const Result result = replay("app launch:a:5 graph:a graph:b flush launch:a:6");
  EXPECT_THAT(result.outcomes(), ElementsAre("application", "window", "window", "application"));
  EXPECT_THAT(result.values(kMetric), ElementsAre(5, 1, 1, 6));
  EXPECT_EQ(result.status, 0);
}

TEST_F(ApplicationReplay, AnotherKernelOrShapeIsNamed) {
  const Result result = replay("app launch:a:1 in_run:0:launch:b:2 in_run:1:launch:c:2 launch:a:3");
  EXPECT_THAT(result.outcomes(), ElementsAre("application", "diverged", "application"));
  EXPECT_THAT(result.values(kMetric), ElementsAre(1, -1, 3));
  EXPECT_THAT(
      result.message("runs_differ"),
      HasSubstr("run 2 first differs from run 1 after 1 selected launch: it launched c (grid 2x1x1, block "
                "256x1x1) where run 1 launched b"));
  EXPECT_THAT(result.message("diverged"), HasSubstr("0 times, and run 1 1 time"));
  EXPECT_EQ(result.status, 1);
}

TEST_F(ApplicationReplay, OneLaunchMoreOrLessMakesAllItsLikesUnsure) {
  for (const std::string run : {"0", "1"}) {
    const Result result = replay("app in_run:" + run + ":launch:a:1 launch:a:1 launch:b:2");
    EXPECT_THAT(result.values(kMetric), testing::Contains(-1).Times(run == "0" ? 2 : 1));
    EXPECT_EQ(result.values(kMetric).back(), 2);
  }
}

TEST_F(ApplicationReplay, ThreadsMayInterleaveDifferently) {
  const Result result =
      replay("app in_run:0:launch:a:1:0:7 launch:b:2:1:8 launch:a:1:1:8 in_run:1:launch:a:1:0:7");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.values(kMetric), ElementsAre(1, 102, 101));
  EXPECT_THAT(result.codes(), IsEmpty());
}

TEST_F(ApplicationReplay, AWrongGuessBetweenThreadsIsNeverReported) {
  const Result result = replay("app in_run:0:launch:a:1:0 launch:a:1:1 in_run:1:launch:a:1:0");
  EXPECT_THAT(result.outcomes(), ElementsAre("diverged", "diverged"));
  EXPECT_THAT(result.message("diverged"), HasSubstr("another order"));
}

TEST_F(ApplicationReplay, WorkersWithOneCommandAreMatchedByTheOrderTheyStartedIn) {
  // Each has its own folder and waits there for "go": a different one goes first in each run.
  write("script", R"(
    first=x; second=y; [ -d x ] && first=y second=x
    rm -rf x y; mkdir x y
    for name in x y; do (cd $name; FAKE_IDENTITY=$name exec app touch:up await:go launch:a touch:done) & pids="$pids $!"; done
    until [ -e x/up ] && [ -e y/up ]; do sleep 0.01; done
    touch $first/go; until [ -e $first/done ]; do sleep 0.01; done; touch $second/go
    for pid in $pids; do wait $pid || exit; done)");
  const Result result = replay("sh script");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.outcomes(), ElementsAre("application", "application"));
}

TEST_F(ApplicationReplay, AMissingProcessIsNamed) {
  const Result result = replay("sh -c 'app launch:a:1; [ -e again ] || app launch:a:2; touch again'");
  EXPECT_THAT(result.values(kMetric), UnorderedElementsAre(1, -1));
  EXPECT_THAT(result.message("diverged"), HasSubstr("run 2 has no process"));
}

TEST_F(ApplicationReplay, EveryRunReadsAnInputFileFromItsStart) {
  write("input", "line\n");
  EXPECT_THAT(replay("sh -c 'cat; app launch:a' <input").out, testing::StartsWith("line\nline\n{"));
}

TEST_F(ApplicationReplay, TheFirstFailureIsTheExitStatus) {
  const Result result = replay("sh -c 'app launch:a; [ -e again ] || { touch again; exit 5; }'");
  EXPECT_EQ(result.status, 5);
  EXPECT_THAT(result.outcomes(), ElementsAre("application"));
}

TEST_F(ApplicationReplay, AnInterruptEndsAllRuns) {
  const pid_t pid = start("exec kprof " + kOptions + " app launch:a print:ready await:never");
  await("out", "ready");
  kill(pid, SIGINT);
  const Result result = finish(pid);
  EXPECT_EQ(result.status, -SIGINT);
  EXPECT_EQ(result.json()["totals"]["runs"], 1);
  EXPECT_THAT(result.outcomes(), ElementsAre("lost"));
}

}  // namespace
