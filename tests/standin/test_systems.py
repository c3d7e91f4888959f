"""Drivers, CUPTIs and GPUs that allow less, and the ways out that kprof names."""

import unittest

from standin import StandInTest
from suite.scripts import BLOCKS, Script, outcomes
from support import by

START = "new:d:device"
QUICK = ["--metrics", BLOCKS]


class Systems(StandInTest):
    def refusal(self, code):
        process, report = self.profile(QUICK, f"{START} mix:d")
        self.assertEqual(process.returncode, 1)
        message = by("code", report["messages"])[code]
        return f"{message['text']} {message['way_out']}"

    def test_the_oldest_driver(self):
        self.system(driver_version=12080)
        self.check(Script(f"{START} mix:d mix:d", outcomes="window window"))

    def test_a_gpu_that_the_profiling_api_does_not_serve(self):
        self.system(profiling_api=0)
        script = Script(f"{START} mix:d mix:d", outcomes="window window")
        self.check(script)
        in_place = [*QUICK, "--replay-mode", "application", "--counter-api"]
        process, report = self.profile([*in_place, "profiling"], script.steps)
        self.assertEqual(process.returncode, 1)
        self.assertIn("another --counter-api", by("code", report["messages"])["pass_failed"]["way_out"])
        self.assertEqual(outcomes(self.profile([*in_place, "range"], script.steps)[1]), ["application"] * 2)

    def test_the_range_profiler_counts_past_memsets_and_copies(self):
        steps = f"{START} new:e:device mix:d copy:e:d mix:e fill:d mix:d"
        self.check(Script(steps, "--counter-api range", outcomes="window window window"))
        graph = f"{START} new:e:device capture mix:d copy:e:d mix:e fill:d mix:d mix:d instantiate graph"
        self.check(Script(graph, "--counter-api range", outcomes="alone alone window window"))

    def test_the_range_profiler_audits_past_them_too(self):
        start = f"{START} new:h:pinned thread:running capture mix:d fill:d"
        steps = f"{start} mix:d instantiate graph touch:h"
        self.check(Script(steps, "--counter-api range", outcomes="alone alone"))
        _, report = self.profile(
            [*QUICK, "--counter-api", "range"], f"{start} mix:d:h@encoded instantiate graph"
        )
        self.assertEqual(outcomes(report), ["host_thread_active"] * 2)

    def test_the_range_profiler_serves_a_last_window_at_exit(self):
        process, report = self.profile(
            [*QUICK, "--counter-api", "range"], f"{START} mix:d close mix:d exit:0"
        )
        self.assertEqual((process.returncode, outcomes(report)), (0, ["alone"] * 2))

    def test_a_later_cuptis_sampler_is_not_left_enabled_while_the_program_runs(self):
        self.system(cupti_version=130100)
        process, report = self.profile(["--section", "source"], f"{START} mix:d")
        self.assertEqual(process.returncode, 0)
        self.assertGreater(report["launches"][0]["metrics"]["source_instructions"]["value"], 0)
        self.assertIn("KPROF_CUPTI", by("code", report["messages"])["source_failed"]["way_out"])

    def test_an_older_driver(self):
        self.system(driver_version=12060)
        self.assertRegex(self.refusal("driver_too_old"), r"supports CUDA 12\.6.*CUDA 12\.8 or later")

    def test_a_product_with_limited_support_is_measured(self):
        self.system(support_level=4)
        self.check(Script(f"{START} mix:d mix:d", outcomes="window window"))

    def test_a_product_without_support(self):
        self.system(support_level=1)
        self.assertIn("a product that this CUPTI does not support", self.refusal("unsupported_mode"))

    def test_mps(self):
        self.system(mps=1)
        self.assertRegex(self.refusal("unsupported_mode"), r"\(MPS\).*nvidia-cuda-mps-control")

    def test_a_cupti_that_gives_no_values_under_a_driver_of_another_version(self):
        blamed = []
        for driver in (12090, 13010):
            self.system(no_values=1, driver_version=driver)
            said = by("code", self.profile(QUICK, f"{START} mix:d")[1]["messages"])
            blamed += [said["no_counter_values"]] if "no_counter_values" in said else []
        (message,) = blamed
        self.assertRegex(message["text"], r"CUPTI (13\.\d .*CUDA 12\.9|12\.\d .*CUDA 13\.1)")
        self.assertIn("KPROF_CUPTI", message["way_out"])

    def test_a_replay_keeps_its_streams_access_policy_window(self):
        metric = "lts__t_sectors_evict_last.sum"
        steps = "new:d:device:800 on:3 mix:d persist:d mix:d mix:d mix:d on:2 mix:d"
        _, report = self.profile(["--metrics", metric], steps)
        self.assertEqual(
            [launch["metrics"][metric]["value"] for launch in report["launches"]], [0, 800, 800, 800, 0]
        )

    def test_memory_in_a_multicast_group_is_not_replayed(self):
        for kind in ("mapping", "pool"):
            with self.subTest(kind):
                self.check(
                    Script(f"new:d:{kind} mix:d multicast:d mix:d", outcomes="alone shared_with_others")
                )

    def test_timed_launches_survive_the_end_of_their_context(self):
        self.system(counter_error=35)
        process, report = self.profile(["--metrics", "duration"], f"{START} mix:d release")
        self.assertEqual((process.returncode, outcomes(report)), (1, ["timed"]))


class WaysOut(StandInTest):
    def way_out(self, steps, code, *options):
        return by("code", self.profile([*QUICK, *options], steps)[1]["messages"])[code]["way_out"]

    def assert_top_ranks(self, steps, kernels):
        _, report = self.profile([], steps, ["top"])
        self.assertEqual({row["kernel"]["function"] for row in report["ranking"]}, kernels)

    def test_shared_memory(self):
        steps = "new:d:exported mix:d"
        self.assertRegex(self.way_out(steps, "shared_with_others"), "^--replay-mode application")
        self.check(Script(steps, "--replay-mode application", outcomes="application"))

    def test_shared_memory_in_a_graph(self):
        steps = "new:d:exported capture mix:d instantiate graph"
        for options in ([], ["--replay-mode", "application"]):
            way_out = self.way_out(steps, "shared_with_others", *options)
            self.check(Script(steps, " ".join(way_out.split()[:4]), outcomes="application_range"))
        self.assertIn("kprof top", way_out)
        self.assert_top_ranks(steps, {"mix"})

    def test_a_kernel_that_waits_for_another(self):
        steps = f"{START} on:3 await:d on:2 set:d:1 sync"
        self.assertIn(
            "kernel of its own process, use kprof top",
            self.way_out(steps, "still_running", "--wait-limit", "0.2"),
        )
        again = self.way_out(steps, "still_running", "--wait-limit", "0.2", "--replay-mode", "application")
        self.assertNotIn("--replay-mode", again)
        self.assert_top_ranks(steps, {"await", "set"})


if __name__ == "__main__":
    unittest.main()
