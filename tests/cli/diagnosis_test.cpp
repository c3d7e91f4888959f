// Every empty or doubtful result names its cause and the way out.

#include "harness.h"

namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

using Diagnosis = KprofTest;

auto says(const std::string& severity, const std::string& cause, const std::string& way_out) {
  return AllOf(StartsWith(severity), HasSubstr(cause), HasSubstr(way_out));
}

TEST_F(Diagnosis, ATargetThatCannotRun) {
  write("plain", "#!/bin/sh\n");
  write("windows", "#!/bin/sh\r\n");
  write("bare", "echo hello\n");
  run("chmod +x windows bare");
  for (const auto& [target, status, cause] :
       std::vector<std::tuple<std::string, int, std::string>>{{"./missing", 127, "no such program"},
                                                              {"./plain", 126, "chmod +x"},
                                                              {"./prefix", 126, "a folder"},
                                                              {"windows", 126, "Windows line break"},
                                                              {"./bare", 126, "#! line"}}) {
    const Result result = kprof(target);
    EXPECT_EQ(result.status, status) << target;
    EXPECT_THAT(result.err, HasSubstr(cause));
  }
  std::filesystem::remove(folder / "prefix/lib/kprof/libkprof-agent.so");
  EXPECT_THAT(kprof("app").err, HasSubstr("libkprof-agent.so"));
}

TEST_F(Diagnosis, WhenNoAgentConnectsTheMachineTellsWhy) {
  write("script", "#!/bin/sh\n");
  run("chmod +x script");
  const auto on = [&](const std::string& machine) { return run(machine + " kprof --json ./script"); };
  const Result fine = on("");
  EXPECT_THAT(fine.codes(), ElementsAre("no_cuda"));
  EXPECT_EQ(fine.status, 0);
  const Result no_driver = on("FAKE_DRIVER_VERSION=0");
  EXPECT_THAT(no_driver.codes(), ElementsAre("no_driver"));
  EXPECT_EQ(no_driver.status, 1);
  EXPECT_THAT(on("FAKE_DRIVER_VERSION=12040").message("driver_too_old"),
              says("error", "CUDA 12.4", "CUDA 12.8"));
  EXPECT_THAT(on("FAKE_INIT_RESULT=100 CUDA_VISIBLE_DEVICES=9").message("no_gpu"),
              says("error", "no GPU", "CUDA_VISIBLE_DEVICES is '9'"));
  EXPECT_THAT(on("FAKE_INIT_RESULT=999").codes(), ElementsAre("cuda_init_failed"));

  const Result plain = run("FAKE_DRIVER_VERSION=0 kprof --json true");
  EXPECT_THAT(plain.codes(), ElementsAre("no_cuda", "no_driver"));
  EXPECT_EQ(plain.status, 0);
}

TEST_F(Diagnosis, NoLaunchIsSelected) {
  for (const auto& [arguments, code, cause, way_out] : std::vector<std::array<std::string, 4>>{
           {"app", "no_launches", "launched no kernel", "GPU code"},
           {"app start exit:0", "ended_early", "abruptly", "without kprof"},
           {"-k gemm app many:41:sgemm_128 launch:copy", "no_kernel_matched", "'gemm' (42 launches seen)",
            "Closest: sgemm_128. For a pattern, write --kernel-name regex:gemm"},
           {"--profile-from-start off app launch:a", "profiler_never_started", "1 launch seen",
            "cudaProfilerStart"},
           {"--profile-from-start off app launch:a start", "profiler_off", "profiler was on", "between"},
           {"-s 2 app many:2:a", "all_skipped", "2 matching launches", "Skip fewer"}}) {
    const Result result = kprof("--json " + arguments);
    EXPECT_THAT(result.codes(), ElementsAre(code));
    EXPECT_THAT(result.message(code), says("warning", cause, way_out));
    EXPECT_THAT(result.err, HasSubstr(way_out));
    EXPECT_EQ(result.status, 0);
  }
}

TEST_F(Diagnosis, EveryReasonToSkipALaunch) {
  const std::string application = "--replay-mode application";
  const std::vector<std::array<std::string, 3>> reasons = {
      {"still_running", "warning", "--wait-limit"},
      {"gpu_busy", "warning", "--wait-limit"},
      {"shared_with_others", "warning", application},
      {"collective", "warning", application},
      {"host_thread_active", "warning", application},
      {"pageable_memory", "warning", application},
      {"snapshot_too_large", "warning", "--snapshot-budget 3073M"},
      {"wrote_outside_snapshot", "warning", "3.0 GiB"},
      {"capture_in_progress", "warning", "--window 1"},
      {"graph_not_replayable", "warning", application},
      {"not_replayable", "warning", application},
      {"launch_failed", "warning", "grid"},
      {"gpu_fault", "warning", "--window 1"},
      {"counters_busy", "error", "dcgmi"},
      {"pass_failed", "error", "fewer metrics"},
      {"cupti_in_use", "error", "torch.profiler"},
      {"xla_autotuner", "note", "kprof trace"}};
  for (std::size_t index = 0; index < reasons.size(); ++index) {
    const auto& [code, severity, way_out] = reasons[index];
    const Result result = kprof("--json --section occupancy app launch:stuck skip:" + std::to_string(index) +
                                ":3221225472 launch:a:9");
    EXPECT_THAT(result.outcomes(), ElementsAre(code, "alone"));
    EXPECT_THAT(result.message(code), says(severity, "1 launch of stuck", way_out));
    EXPECT_THAT(result.values("achieved_occupancy"), ElementsAre(-1, 9));
    EXPECT_THAT(result.values("theoretical_occupancy"), ElementsAre(50, 50));
    EXPECT_EQ(result.status, severity == "error" ? 1 : 0) << code;
  }
}

TEST_F(Diagnosis, TheBudgetThatIsSuggestedSufficesForEveryLaunch) {
  const Result result = kprof("--json app launch:a skip:6:1048576 launch:a skip:6:9437184 launch:a skip:6:5");
  EXPECT_THAT(result.message("snapshot_too_large"),
              says("warning", "9437184 bytes", "--snapshot-budget 10M"));
}

TEST_F(Diagnosis, EveryNotice) {
  const Texts codes = {"cupti_missing",  "driver_too_old", "cuda_init_failed", "cupti_in_use",
                       "memory_changed", "agent_failed",   "unlisted_launches"};
  for (std::size_t index = 0; index < codes.size(); ++index) {
    const Result result = kprof("--json app notice:" + std::to_string(index));
    EXPECT_EQ(result.codes().at(0), codes[index]);
    EXPECT_EQ(result.status, codes[index] == "unlisted_launches" ? 0 : 1) << codes[index];
  }
  // A helper process may be kept from the GPU on purpose.
  const Result helper = kprof("--json sh -c 'app notice:2:CUDA_ERROR_NO_DEVICE; app launch:a'");
  EXPECT_THAT(helper.message("no_gpu"), StartsWith("warning"));
  EXPECT_EQ(helper.status, 0);
}

TEST_F(Diagnosis, WithoutCountersDurationsAndLaunchDataRemain) {
  for (const auto& [device, code] :
       std::vector<std::pair<std::string, std::string>>{{"access:1", "counters_denied"},
                                                        {"access:2", "counters_busy"},
                                                        {"access:3", "unsupported_chip"},
                                                        {"chip:ZZ100", "unsupported_chip"},
                                                        {"access:4", "unsupported_mode"},
                                                        {"access:5", "counters_failed"}}) {
    const Result result =
        kprof("--json sh -c 'app " + device + " launch:a:3; app " + device + " launch:a:3'");
    EXPECT_THAT(result.codes(), ElementsAre(code));
    EXPECT_THAT(result.outcomes(), ElementsAre("timed", "timed"));
    EXPECT_THAT(result.values("duration"), ElementsAre(3000, 3000));
    EXPECT_THAT(result.values("theoretical_occupancy"), ElementsAre(50, 50));
    EXPECT_EQ(result.json()["launches"][0]["metrics"]["achieved_occupancy"]["reason"], "no_counter_access");
    EXPECT_EQ(result.status, 1);
  }
}

TEST_F(Diagnosis, DeniedCountersAreExplainedOnceWhileTheApplicationRuns) {
  const pid_t pid = start("exec kprof app access:1 launch:a await:go");
  await("err", "ERR_NVGPUCTRPERM");
  const std::string early = read("err");
  write("go", "");
  EXPECT_EQ(finish(pid).err, early);
}

TEST_F(Diagnosis, AnUnknownOrUnsupportedMetricLeavesTheOthers) {
  const Result result =
      kprof("--json --metrics duration,durration,dram__bytes_read.sum app chip:GB20B launch:a:8");
  const Json metrics = result.json()["launches"][0]["metrics"];
  EXPECT_EQ(metrics["duration"]["value"], 8);
  EXPECT_EQ(metrics["durration"]["reason"], "unknown_metric");
  EXPECT_EQ(metrics["dram__bytes_read.sum"]["reason"], "not_supported");
  EXPECT_THAT(result.message("unknown_metric"), HasSubstr("Did you mean duration"));
  EXPECT_EQ(result.status, 0);
}

TEST_F(Diagnosis, DroppedRangesNeverShiftValuesToAnotherLaunch) {
  const Result result = kprof("--json app launch:a:1 launch:a:2 drop_range launch:a:3");
  EXPECT_THAT(result.outcomes(), ElementsAre("pass_failed", "pass_failed", "alone"));
  EXPECT_THAT(result.values("duration"), ElementsAre(-1, -1, 3));
  EXPECT_EQ(result.status, 1);
}

TEST_F(Diagnosis, DroppedRangesNameACuptiThatIsLaterThanTheDriver) {
  const auto said = [&](const std::string& cupti) {
    return kprof("--json app cupti:" + cupti + " launch:a drop_range").message("pass_failed");
  };
  EXPECT_THAT(said("149900"), says("error", "0 ranges", "CUPTI 14.99 is later than the driver"));
  EXPECT_THAT(said("130001"), testing::Not(HasSubstr("KPROF_CUPTI")));
}

TEST_F(Diagnosis, AShareOverAHundredPercentIsShownAndFlagged) {
  const std::string metric = "lts__t_sector_hit_rate.pct";
  const Json launches =
      kprof("--json --metrics " + metric + " app launch:a:100 launch:a:104").json()["launches"];
  EXPECT_FALSE(launches[0]["metrics"][metric].contains("note"));
  EXPECT_EQ(launches[1]["metrics"][metric]["value"], 104);
  EXPECT_THAT(launches[1]["metrics"][metric]["note"].get<std::string>(), HasSubstr("different passes"));
}

TEST_F(Diagnosis, AnAgentThatMakesNoSenseLosesNothingMeasured) {
  for (const std::string step : {"stray", "garbage"}) {
    const Result result = kprof("--json app launch:a flush launch:b " + step + " launch:c");
    EXPECT_THAT(result.outcomes(), ElementsAre("alone", "lost")) << step;
    EXPECT_THAT(result.codes(), ElementsAre("agent_failed", "lost")) << step;
    EXPECT_EQ(result.status, 1);
  }
}

TEST_F(Diagnosis, OtherVersionsAreNamed) {
  EXPECT_THAT(kprof("--json app protocol:7 launch:a").message("agent_mismatch"),
              says("error", "protocol 7", "install"));
  const Result result = kprof("--json app cupti:129999 launch:a");
  EXPECT_THAT(result.message("cupti_mismatch"),
              says("note", "129999 (/imagined/libcupti.so)", "KPROF_CUPTI"));
  EXPECT_EQ(result.status, 0);
}

}  // namespace
