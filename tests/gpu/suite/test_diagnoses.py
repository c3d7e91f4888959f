"""Every empty or doubtful result names its cause."""

import json
import os
import signal
import time
from pathlib import Path

from benchmark import process

from suite.harness import BLOCKS, INSTRUCTIONS, MULTI_PASS, ONE_PASS, EveryMode, GpuTest, Mode, Stage
from suite.machine import library_path_with_cupti
from suite.run import value_of


def failing_cupti(test, failure):
    return {
        "KPROF_CUPTI": str(test.installed("libfailing_cupti.so")),
        "FAILING_CUPTI": failure,
        "LD_LIBRARY_PATH": library_path_with_cupti(),
    }


class EmptyResults(GpuTest):
    def check(self, options, code, *words, env=None):
        run = self.profile(
            [*Mode(ONE_PASS).options(), *options], self.command("counts", "nine_launches"), env=env
        )
        self.expect_equal(len(run.launches), 0, "launches")
        self.expect_message(run, code, *words)

    def test_no_kernel_matches(self):
        self.check(["-k", "alpa"], "no_kernel_matched", "9", "alpha")

    def test_profiler_never_started(self):
        self.check(["--profile-from-start", "off"], "profiler_never_started", "--profile-from-start")

    def test_no_visible_gpu(self):
        self.check([], "no_gpu", "CUDA_VISIBLE_DEVICES", env={"CUDA_VISIBLE_DEVICES": ""})


class BadMetrics(GpuTest):
    def test_the_others_are_kept(self):
        typo, odd_one_out = "smsp__inst_exectued.sum", "pcie__read_bytes.sum"
        run = self.profile(
            ["--metrics", f"{BLOCKS},{typo},{odd_one_out}"], self.command("counts", "instructions")
        )
        # The PCIe counter cannot share a config with others.
        self.expect_measured(run, 3, (BLOCKS, odd_one_out))
        self.expect_equal(
            [launch["metrics"][typo].get("reason") for launch in run.launches], ["unknown_metric"] * 3, typo
        )
        self.expect(INSTRUCTIONS in run.said(), "the right spelling is not suggested")


class NoCounters(GpuTest):
    def check(self, failure, access, *words):
        """What needs no counter is still reported, and the cause is given once."""
        metrics = f"{INSTRUCTIONS},duration,blocks_per_sm"
        env = failing_cupti(self, failure)
        run = self.profile(["--metrics", metrics], self.command("processes", "three_launches"), env=env)
        self.expect_failure(run)
        self.expect("three_launches" in run.scenarios(), "the program did not finish")
        if not self.expect_equal([launch["method"] for launch in run.launches], ["timed"] * 3, "methods"):
            return
        self.expect_equal(run.report["devices"][0]["counter_access"], access, "counter access")
        self.expect_equal(run.values(INSTRUCTIONS), [None] * 3, INSTRUCTIONS)
        for launch in run.launches:
            for metric in ("duration", "blocks_per_sm"):
                self.expect((value_of(launch, metric) or 0) > 0, f"launch {launch['id']} has no {metric}")
        errors = [message for message in run.messages if message["severity"] == "error"]
        if self.expect_equal(len(errors), 1, "errors"):
            self.expect_message(run, errors[0]["code"], *words)

    def test_denied(self):
        self.check("denied", "denied", "ERR_NVGPUCTRPERM")

    def test_held_by_another_profiler(self):
        self.check("busy", "busy", "DCGM", "just killed")

    def test_chip_unknown_to_cupti(self):
        self.check("unknown_chip", "unsupported_chip", "GZ100")


def holds_counters():
    return "@kprof-counters-" in Path("/proc/net/unix").read_text()


class HandOver(GpuTest):
    """The counters of a killed process come free a moment after its lock."""

    stage = Stage.ALONE
    longest_wait = 5  # seconds

    def nine_launches(self, *options, env=None):
        return self.profile(
            [*Mode(ONE_PASS).options(), *options], self.command("counts", "nine_launches"), env=env
        )

    def test_counters_that_are_busy_at_first(self):
        self.expect_measured(self.nine_launches(env=failing_cupti(self, "busy_at_first")), 9, ONE_PASS)

    def test_counters_that_stay_busy_are_waited_for_once(self):
        free = self.nine_launches("--window", "1")
        busy = self.nine_launches("--window", "1", env=failing_cupti(self, "busy_sessions"))
        self.expect_equal([launch["reason"] for launch in busy.launches], ["counters_busy"] * 9, "reasons")
        self.expect_message(busy, "counters_busy", "just killed", "DCGM")
        delay = busy.process.seconds - free.process.seconds
        self.expect(delay < 3 * self.longest_wait, f"nine windows waited for {delay:.0f} s")

    def kill_and_run_again(self, kill):
        """The second run starts while what the first one leaves behind is still there."""
        held_since, later = [], []

        def watch(pid, _output):
            if later or not holds_counters():
                held_since.clear()
                return
            held_since.append(time.monotonic())
            if held_since[-1] - held_since[0] > 0.2:  # longer than the probe holds them
                kill(pid, signal.SIGKILL)
                later.append(self.nine_launches())

        command = [self.setup.prefix / "bin/kprof", "--set", "full", "--window", "1"]
        command += self.command("processes", "awaits_signal")
        process.run([os.fspath(word) for word in command], self.folder / "killed", self.timeout, watch=watch)
        if self.expect(later, "the first run never held the counters for long enough"):
            self.expect_measured(later[0], 9, ONE_PASS)

    def test_after_kprof_and_its_application_were_killed(self):
        self.kill_and_run_again(os.killpg)

    def test_after_only_kprof_was_killed(self):
        self.kill_and_run_again(os.kill)


class FailedPass(EveryMode, GpuTest):
    def check(self, mode, failure="end_pass"):
        command = self.command("memory", "plain")
        run = self.profile(mode.options(), command, env=failing_cupti(self, failure))
        self.expect_failure(run)
        self.expect("plain" in run.scenarios(), "the program did not finish with the right result")
        self.expect_equal(len(run.launches), 4, "launches")
        self.expect_outcomes(run.launches, mode.metrics, {"increment": {"pass_failed"}})
        self.expect_message(run, "pass_failed")

    def test_dropped_ranges(self):
        self.check(Mode(MULTI_PASS), "dropped_ranges")


class CheckCommand(GpuTest):
    def test_describes_this_machine(self):
        run = self.kprof("check", "--metrics", INSTRUCTIONS, "--json")
        if self.expect_exit(run):
            result = json.loads(run.process.stdout)
            self.expect_equal((result["passes"], result["sections"][0]["status"]), (1, "supported"), "result")
        text = self.kprof("check", "--metrics", INSTRUCTIONS).process.stdout
        self.expect(self.setup.gpu.name in text, f"the GPU is not named: {text[:300]}")

    def test_names_a_missing_permission(self):
        done = self.kprof("check", "--metrics", INSTRUCTIONS, env=failing_cupti(self, "denied")).process
        self.expect("ERR_NVGPUCTRPERM" in done.stdout + done.stderr, f"it says: {done.stdout[:300]}")
