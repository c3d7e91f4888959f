// From the socket to the results, and what the application keeps.

#include <csignal>

#include "harness.h"

namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;
using testing::UnorderedElementsAre;

using Profile = KprofTest;
using Process = KprofTest;
using Reports = KprofTest;

const std::string kOneCounter = "--json --metrics smsp__inst_executed.sum ";
const std::string kCounter = "smsp__inst_executed.sum";

TEST_F(Profile, EachLaunchGetsItsOwnValues) {
  const Result result = kprof("--json --window 2 app launch:_ZN2ns5scaleIfEEvPT_:30 launch:b:10 launch:b:20");
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.err, "");
  EXPECT_THAT(result.outcomes(), ElementsAre("window", "window", "alone"));
  EXPECT_THAT(result.values("duration"), ElementsAre(30, 10, 20));
  // 256 threads of 64 registers: 4 blocks fill 65,536 registers, with 32 of 64 warps.
  EXPECT_THAT(result.values("theoretical_occupancy"), Each(50));

  const Json report = result.json();
  const Json& launch = report["launches"][0];
  EXPECT_EQ(launch["kernel"], Json({{"short", "scale<float>"},
                                    {"function", "scale"},
                                    {"demangled", "void ns::scale<float>(float *)"},
                                    {"mangled", "_ZN2ns5scaleIfEEvPT_"}}));
  EXPECT_EQ(launch["grid"], Json({30, 1, 1}));
  EXPECT_EQ(launch["pid"], report["processes"][0]["pid"]);
  const int passes = report["devices"][0]["passes"];
  EXPECT_GT(passes, 1);
  EXPECT_EQ(
      report["totals"],
      Json({{"launches", 3}, {"measured", 3}, {"passes", passes}, {"replays", 3 * passes}, {"runs", 1}}));
  EXPECT_EQ(report["devices"][0]["sm_clock_hz"], Json({{"min", 1'000'000'000}, {"max", 1'002'000'000}}));
  EXPECT_EQ(report["phases"], Json::parse(R"([{"name": "replay", "nanoseconds": 1000}])"));
}

TEST_F(Profile, MetricsOfSeveralConfigsComeTogether) {
  const Result result =
      kprof("--json --metrics pcie__read_bytes.sum," + kCounter + " app launch:a:5 launch:a:6");
  EXPECT_THAT(result.values("pcie__read_bytes.sum"), ElementsAre(5, 6));
  EXPECT_THAT(result.values(kCounter), ElementsAre(5, 6));
}

TEST_F(Profile, OptionsReachTheAgentInEveryForm) {
  EXPECT_THAT(kprof("app settings").out, StartsWith("1 1 0 18446744073709551615 256 1 2147483648 2000 0 0 "));
  for (const char* options :
       {"-s 3 -c 4 --window 5 --cache-control none --snapshot-budget 1.5K --wait-limit 0.25 "
        "--profile-from-start off",
        "-s3 -c4 --win=5 --cache=NONE --snap=1536 --wait .25 --prof no --clock-control none --"}) {
    EXPECT_THAT(kprof(options + std::string(" app settings")).out, StartsWith("1 0 3 4 5 0 1536 250 0 0 "));
  }
}

TEST_F(Profile, LettersShareADashAndTheProgramsWordsAreUntouched) {
  EXPECT_THAT(kprof("-fs3 -fc 4 app settings").out, StartsWith("1 1 3 4 "));
  EXPECT_THAT(kprof("-s 9 -s 3 -c 4 app settings").out, StartsWith("1 1 3 4 "));
  for (const std::string word : {"[a,b]", "--help", "-c", "--", "--window=0", "++"}) {
    const Json command = kprof("--json sh -c : " + word).json()["run"]["command"];
    EXPECT_EQ(command, Json({"sh", "-c", ":", word}));
  }
}

TEST_F(Profile, EveryChoiceIsCheckedAndOptionsMayFollowAProtectedReport) {
  ASSERT_EQ(kprof("-o run app launch:k").status, 0);
  EXPECT_EQ(kprof("report -- run.kprof --json").json()["launches"].size(), 1U);
  EXPECT_EQ(kprof("report run.kprof --page bad --page raw").status, 2);
}

TEST_F(Profile, KernelNamesSelect) {
  const std::string app = " app launch:_ZN2ns5scaleIfEEvPT_:1 launch:scale_more:2 launch:other:3";
  EXPECT_THAT(kprof(kOneCounter + "-k scale" + app).values(kCounter), ElementsAre(1));
  EXPECT_THAT(kprof(kOneCounter + "-k regex:^sc -k other -s 1" + app).values(kCounter), ElementsAre(2, 3));
  EXPECT_THAT(kprof(kOneCounter + "-k regex:float --kernel-name-base demangled" + app).values(kCounter),
              ElementsAre(1));
}

TEST_F(Profile, BadOptionsAreRefusedBeforeTheApplicationStarts) {
  for (const auto& [options, cause] :
       std::vector<std::pair<std::string, std::string>>{{"--sektion x", "Closest: --section"},
                                                        {"-metrics x", "Closest: --metrics"},
                                                        {"--launch 3", "--launch-skip, --launch-count"},
                                                        {"--section ocupancy", "occupancy"},
                                                        {"--window 0", "from 1 to 65536"},
                                                        {"-c -1", "whole number"},
                                                        {"--wait-limit 1,5", "such as 30 or 0.5"},
                                                        {"--snapshot-budget lots", "512M"},
                                                        {"--replay-mode range -k a", "--nvtx-include"},
                                                        {"--metrics ,", "names nothing"},
                                                        {"--csv=yes", "takes no value"},
                                                        {"--csv --json", "exclude each other"},
                                                        {"-k 'regex:('", "not a regular expression"},
                                                        {"-o missing/x", "No such file"},
                                                        {"--log-file missing/x", "No such file"},
                                                        {"-o x --log-file x.kprof", "two options name"},
                                                        {"-i x.kprof", "would not be run"}}) {
    const Result result = kprof(options + " app print:ran");
    EXPECT_EQ(result.status, 2) << options;
    EXPECT_EQ(result.out, "") << options;
    EXPECT_THAT(result.err, HasSubstr(cause)) << options;
  }
  EXPECT_THAT(kprof("--window").err, HasSubstr("needs a value"));
  EXPECT_EQ(kprof("--window 0 --help").status, 0);
  EXPECT_THAT(kprof("--kill yes -i x.kprof").err, HasSubstr("needs a last launch"));
}

TEST_F(Profile, AListPastedFromAFileReadsLikeACleanOne) {
  write("list", "\xef\xbb\xbf" + kCounter + "\r\n\r\n duration ,\r\n" + kCounter + "\r\n");
  const Json report = kprof("--json --metrics \"$(cat list)\" app launch:a").json();
  EXPECT_EQ(report["sections"][0]["metrics"], Json({kCounter, "duration"}));
}

TEST_F(Profile, ALogFileHoldsOnlyTheResults) {
  write("log", "earlier");
  EXPECT_EQ(kprof("--log-file log missing").status, 127);
  EXPECT_EQ(read("log"), "earlier");
  EXPECT_EQ(kprof("--json --log-file log app print:hello launch:a").out, "hello\n");
  EXPECT_EQ(Json::parse(read("log"))["totals"]["launches"], 1);
}

TEST_F(Profile, NoOutputStillSaysErrorsAndWarnings) {
  for (const auto& [words, status, cause] : std::vector<std::tuple<std::string, int, std::string>>{
           {"app access:1 launch:a", 1, "ERR_NVGPUCTRPERM"},
           {"app launch:a drop_range", 1, "not measured"},
           {"-k b app launch:a", 0, "no kernel matched"}}) {
    const Result result = kprof("--no-output " + words);
    EXPECT_EQ(result.status, status) << words;
    EXPECT_EQ(result.out, "") << words;
    EXPECT_THAT(result.err, HasSubstr(cause)) << words;
  }
  EXPECT_EQ(kprof("--no-output app cupti:1 launch:a").err, "");  // only a note
}

TEST_F(Profile, EveryLineThatIsNotCsvIsMarkedAndSaidOnce) {
  const Result result = run("kprof --csv --metrics duration,durration app launch:a:7 2>&1");
  std::istringstream lines(result.out);
  Texts rows;
  int suggestions = 0;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("==")) rows.push_back(line);
    suggestions += line.starts_with("==WARNING== 'durration'");
  }
  EXPECT_THAT(rows,
              ElementsAre(StartsWith("\"ID\","), HasSubstr(R"("duration","ns","7")"), HasSubstr(R"("n/a")")));
  EXPECT_EQ(suggestions, 1) << result.out;
  EXPECT_EQ(result.status, 0);
}

TEST_F(Process, KeepsItsStreamsArgumentsAndStatus) {
  const Result result =
      run(R"(echo input | kprof sh -c 'cat; printf "[%s]" "$@"; exit 7' sh --csv '' 'a b' --)");
  EXPECT_EQ(result.out, "input\n[--csv][][a b][--]");
  EXPECT_EQ(result.status, 7);
  EXPECT_EQ(kprof("app launch:a flush exit:3").status, 3);
}

TEST_F(Process, InheritsNoDescriptorOrBlockedSignalOfKprof) {
  const std::string probe =
      "sh -c 'ls /proc/$$/fd; exec grep -E \"Sig(Blk|Ign)\" /proc/self/status | cut -c 1-7,20-'";
  const std::string alone = run(probe).out;
  EXPECT_EQ(kprof("-o report --save-stream stream " + probe).out, alone);
}

TEST_F(Process, DeathBySignalIsPassedOnAfterTheReport) {
  const Result result = kprof("--json app launch:a flush launch:b raise:6");
  EXPECT_EQ(result.status, -SIGABRT);
  EXPECT_EQ(result.json()["run"]["signal"], SIGABRT);
  EXPECT_THAT(result.outcomes(), ElementsAre("alone", "lost"));
  EXPECT_THAT(result.message("lost"), HasSubstr("--window 1"));
}

TEST_F(Process, GetsASignalOnceWhetherItWasSentToKprofOrToTheGroup) {
  for (const int number : {SIGINT, SIGTERM}) {
    for (const int sign : {1, -1}) {
      // The loader complains of the missing library in every process that inherits the variable.
      const pid_t pid = start("LD_PRELOAD=/none/libx.so exec kprof --json app launch:a signals");
      await("out", "ready");
      kill(sign * pid, number);
      const Result result = finish(pid);
      EXPECT_THAT(result.out, HasSubstr("signals 1\n")) << number << " " << sign;
      EXPECT_THAT(result.outcomes(), ElementsAre("alone"));
      EXPECT_EQ(result.status, 0);
    }
  }
}

TEST_F(Process, EnvironmentBringsTheAgentInAndKeepsTheRest) {
  const Result result =
      run("CUDA_INJECTION64_PATH=none LD_PRELOAD=libm.so.6 ASAN_OPTIONS=detect_leaks=0 kprof sh -c "
          "'echo $CUDA_INJECTION64_PATH $LD_PRELOAD $ASAN_OPTIONS; stat -c %a ${KPROF_SOCKET%/*}; echo "
          "$KPROF_SOCKET >socket'");
  const std::string libraries = folder / "prefix/lib/kprof";
  EXPECT_EQ(result.out, libraries + "/libkprof-agent.so " + libraries +
                            "/libkprof-shim.so:libm.so.6 verify_asan_link_order=0:detect_leaks=0\n700\n");
  EXPECT_FALSE(std::filesystem::exists(std::filesystem::path(read("socket")).parent_path()));
}

TEST_F(Process, TheShimLoadsFromAPrefixThatLdPreloadCannotCarry) {
  install("my tools:1");
  const Result result =
      run("TMPDIR=\"$PWD/my tools:1\" 'my tools:1/bin/kprof' grep -m 1 shim /proc/self/maps");
  EXPECT_THAT(result.out, HasSubstr("my tools:1/lib/kprof/libkprof-shim.so"));
  EXPECT_THAT(result.err, Not(HasSubstr("ld.so")));
}

TEST_F(Process, ChildrenGoIntoOneReport) {
  const std::string script = "sh -c 'for grid in 1 2 3 4 5 6 7 8 9 10; do app launch:a:$grid & done; wait'";
  const Result result = kprof(kOneCounter + script);
  EXPECT_THAT(result.values(kCounter), UnorderedElementsAre(1, 2, 3, 4, 5, 6, 7, 8, 9, 10));
  EXPECT_EQ(result.json()["processes"].size(), 10);

  const std::string only = kOneCounter + "--target-processes application-only ";
  EXPECT_THAT(kprof(only + "sh -c 'app launch:a:1; exec app launch:a:2'").values(kCounter), ElementsAre(2));
  EXPECT_THAT(kprof(only + script).message("only_children_use_cuda"), HasSubstr("10 child processes"));
}

TEST_F(Process, AChildThatOutlivesTheApplicationIsWaitedFor) {
  const pid_t pid = start(
      "exec kprof --json sh -c 'app launch:a touch:connected await:go launch:b & "
      "until [ -e connected ]; do sleep 0.01; done'");
  await("err", "still uses CUDA");
  write("go", "");
  EXPECT_THAT(finish(pid).outcomes(), ElementsAre("window", "window"));
}

TEST_F(Process, WhenStoppedDuringPlanningIsNotCalledAChildThatLivesOn) {
  const pid_t pid = start("FAKE_PLAN_AWAITS=go exec kprof " + kOneCounter + "app launch:a");
  await("err", "planning");
  kill(pid, SIGTERM);
  await("err", "the application has ended");
  write("go", "");
  const Result result = finish(pid);
  EXPECT_EQ(result.status, -SIGTERM);
  EXPECT_THAT(result.message("still_working"), HasSubstr("CUPTI"));
  EXPECT_THAT(result.codes(), Not(Contains("waiting_for_children")));
}

TEST_F(Reports, AnImportPrintsWhatTheRunDid) {
  for (const std::string format : {"", "--json", "--csv", "--csv --page raw", "--print-summary none"}) {
    const Result live = kprof(format + " -f -o run app launch:a:1 launch:a:1 flush launch:b skip:3");
    const Result imported = kprof(format + " -i run.kprof");
    EXPECT_THAT(live.out, Not(IsEmpty()));
    EXPECT_EQ(imported.out, live.out) << format;
    EXPECT_EQ(imported.err, live.err) << format;
  }
}

TEST_F(Reports, FiltersWorkOnImport) {
  kprof("-o run.ncu-rep app launch:a:1 launch:b:2 launch:a:3 launch:a:4 launch:a:5");
  const Result some = kprof("--json -i run.ncu-rep -k a -s 1 -c 2 --section SpeedOfLight");
  EXPECT_THAT(some.values("duration"), ElementsAre(3, 4));
  EXPECT_EQ(some.json()["sections"].size(), 1);
  EXPECT_THAT(some.message("other_file"), HasSubstr("run.kprof"));

  const Result raw =
      kprof("--csv --page raw -i run.kprof -c 1 --metrics launch__grid_size,gpu__time_duration.sum,x");
  EXPECT_THAT(raw.out, AllOf(HasSubstr("\"CC\",\"gpu__time_duration.sum\",\"launch__grid_size\"\n"),
                             HasSubstr("==WARNING== the report lacks the metric x")));
  EXPECT_THAT(kprof("--json -i run.kprof -k c").message("no_kernel_matched"), HasSubstr("5 launches"));
  EXPECT_THAT(kprof("--json -i run.kprof -s 5").message("all_skipped"), HasSubstr("5 matching"));
}

TEST_F(Reports, AnEarlierFileGoesOnlyWithForceAndForResults) {
  write("run.kprof", "earlier");
  EXPECT_THAT(kprof("-o run app launch:a").err, HasSubstr("Add -f"));
  EXPECT_EQ(kprof("-f -o run missing").status, 127);
  EXPECT_THAT(kprof("-f -o run app exit:1").err, HasSubstr("left as it was"));
  EXPECT_EQ(run("KPROF_CUPTI=/missing kprof -f -o run app print:ran").out, "");
  EXPECT_EQ(read("run.kprof"), "earlier");
  EXPECT_EQ(kprof("-f -o run app launch:a").status, 0);
  EXPECT_THAT(read("run.kprof"), StartsWith("SQLite"));
  EXPECT_EQ(run("ls -A | grep -e part -e journal").out, "");
}

TEST_F(Reports, ResultsSurviveTheDeathOfKprof) {
  const pid_t pid = start("exec kprof -o run app launch:a:9 flush launch:b await:never");
  const Texts expected = {"alone", "lost"};
  for (int tries = 0; tries < 1000; ++tries) {
    const Result result = kprof("--json -i run.kprof");
    if (result.status == 0 && result.outcomes() == expected) break;
  }
  kill(-pid, SIGKILL);
  finish(pid);
  const Result result = kprof("--json -i run.kprof --metrics duration -c 1");
  EXPECT_THAT(result.values("duration"), ElementsAre(9));
  EXPECT_THAT(result.codes(), ElementsAre("unfinished"));
  EXPECT_EQ(result.json()["run"]["finished"], false);
}

TEST_F(Reports, AKilledKprofLeavesNothingTemporary) {
  const std::string count = "ls -A | grep -c kprof-";
  for (const int sign : {1, -1}) {
    const pid_t pid = start("exec kprof -o run --save-stream stream app print:ready await:never");
    await("out", "ready");
    EXPECT_NE(run(count).out, "0\n");
    kill(sign * pid, SIGKILL);
    for (int tries = 0; tries < 1000 && run(count).out != "0\n"; ++tries) usleep(10000);
    EXPECT_EQ(run(count).out, "0\n") << run("ls -A").out;
    kill(-pid, SIGKILL);
    finish(pid);
  }
}

TEST_F(Reports, AStreamEvaluatesToTheSameLaunches) {
  const Result live =
      kprof("--json --save-stream s sh -c 'app launch:a:4 launch:b:5; app launch:a skip:6:123'");
  const Result again = kprof("--json --from-stream s -o saved");
  for (const char* part : {"launches", "devices", "processes", "totals", "sections"}) {
    EXPECT_EQ(again.json()[part], live.json()[part]) << part;
  }
  EXPECT_THAT(again.codes(), ElementsAre("recording", "snapshot_too_large"));
  EXPECT_THAT(kprof("-i saved.kprof").out, HasSubstr("(a recording)"));
  EXPECT_THAT(kprof("--json --from-stream s --metrics duration -k b").values("duration"), ElementsAre(5));
}

TEST_F(Reports, AFileOfTheWrongKindOrCutShortIsNamed) {
  kprof("-o run --save-stream stream app launch:a");
  write("text", "hello");
  write("short.kprof", read("run.kprof").substr(0, 9000));
  write("short", read("stream").substr(0, read("stream").size() - 2));
  for (const auto& [options, cause] : std::vector<std::pair<std::string, std::string>>{
           {"-i text", "not a kprof report"},
           {"-i .", "not a kprof report"},
           {"-i nothing", "No such file"},
           {"-i stream", "--from-stream"},
           {"-i short.kprof", "short.kprof: it is truncated"},
           {"-i run.kprof --log-file run.kprof", "would overwrite"},
           {"--from-stream run.kprof", "use -i"},
           {"--from-stream short", "cut short"}}) {
    const Result result = kprof(options);
    EXPECT_EQ(result.status, 2) << options;
    EXPECT_THAT(result.err, HasSubstr(cause)) << options;
  }
}

}  // namespace
