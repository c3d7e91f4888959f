"""The agent's ways to select, wait, end and measure."""

import json
import unittest

from standin import SCRIPT, StandInTest
from suite.scripts import BLOCKS, Script, outcomes
from support import by, messages

START = "new:d:device new:e:device"
QUICK = ["--metrics", BLOCKS]


def grids(report):
    """The first lane's launches have the grids 1, 5, 9 and so on."""
    return [launch["grid"][0] for launch in report["launches"]]


class Selection(StandInTest):
    def selected(self, options, steps):
        process, report = self.profile([*QUICK, *options.split()], f"{START} {steps}")
        self.assertEqual(process.returncode, 0, process.errors)
        self.assertEqual([launch["metrics"][BLOCKS]["value"] for launch in report["launches"]], grids(report))
        return report

    def test_by_name_and_count(self):
        self.assertEqual(grids(self.selected("-k mix -s 1 -c 2", "mix:d stir:d mix:d mix:d mix:d")), [9, 13])

    def test_by_invocation(self):
        self.assertEqual(grids(self.selected("--kernel-id ::mix:2", "mix:d stir:d mix:d mix:d")), [9])

    def test_by_the_profilers_switch(self):
        self.assertEqual(
            grids(self.selected("--profile-from-start off", "mix:d start mix:d stop mix:d")), [5]
        )

    def test_by_range(self):
        report = self.selected("--nvtx --nvtx-include in/ --call-stack", "mix:d push:in mix:d pop mix:d")
        self.assertEqual(grids(report), [5])
        self.assertIn("main", json.dumps(report["launches"][0]["call_stack"]))

    def test_each_shape_once(self):
        report = self.selected(
            "--filter-mode per-launch-config", "capture mix:d instantiate graph graph graph"
        )
        self.assertEqual(grids(report), [1])
        self.assertEqual(
            [(other["launches"], other["timed"]) for other in report["other_launches"]], [(2, 2)]
        )

    def test_kill(self):
        report = self.selected("-c 1 --kill yes", "mix:d mix:d exit:9")
        self.assertEqual((grids(report), list(messages(report))), ([1], ["killed"]))


class Waiting(StandInTest):
    def test_a_kernel_that_waits_for_another_stream(self):
        steps = f"{START} mix:e on:3 await:d on:2 set:d:1 sync mix:e"
        self.check(Script(steps, "--wait-limit 0.2", outcomes="window still_running gpu_busy window"))

    def test_a_kernel_that_waits_for_the_host(self):
        steps = "new:h:pinned on:3 await:h raise:h"
        self.check(Script(steps, "--wait-limit 0.2", outcomes="still_running"))
        self.check(Script(steps, "--wait-limit 0.2 --replay-mode application", outcomes="application_range"))

    def test_an_idle_window_is_closed_from_the_agents_thread(self):
        process, report = self.profile(QUICK, f"{START} mix:d mix:d sleep:4000 signal:9")
        self.assertEqual((process.returncode, outcomes(report)), (-9, ["window", "window"]))


class Endings(StandInTest):
    def test_the_open_window_is_measured(self):
        for ending, status in (
            ("exit:3", 3),
            ("_exit:4", 4),
            ("signal:6", -6),
            ("signal:15", -15),
            ("release", 0),
        ):
            with self.subTest(ending):
                process, report = self.profile(QUICK, f"{START} mix:d fork mix:d {ending}")
                self.assertEqual((process.returncode, outcomes(report)), (status, ["window", "window"]))

    def test_a_kill_loses_it(self):
        process, report = self.profile(QUICK, f"{START} mix:d signal:9")
        self.assertEqual((process.returncode, outcomes(report)), (-9, ["lost"]))

    def test_a_fault_loses_it(self):
        process, report = self.profile(QUICK, f"{START} new:h:pageable mix:d mix:h@encoded")
        self.assertEqual((process.returncode, outcomes(report)), (3, ["gpu_fault", "gpu_fault"]))

    def test_unloading_a_module(self):
        self.check(Script(f"{START} mix:d reload mix:d mix:d", outcomes="alone window window"))


class Measuring(StandInTest):
    def test_application_replay(self):
        steps = f"{START} mix:d on:3 stir:e:d capture mix:d mix:e instantiate graph"
        for options in ("", "--counter-api range", "--counter-api range --cache-control none"):
            with self.subTest(options):
                options += " --replay-mode application"
                self.check(Script(steps, options, outcomes="application application window window"))

    def test_a_graph_larger_than_the_window(self):
        self.check(Script(f"{START} capture {'mix:d ' * 5} instantiate graph", "--window 2"))

    def test_a_child_graph_that_is_replaced(self):
        for body in ("mix:d fill:e stir:e:d", "mix:d branch mix:e trunk stir:d join"):
            with self.subTest(body):
                report = self.check(Script(f"{START} capture {body} nest graph capture {body} swap graph"))
                first, second = (
                    grids(report)[at : at + len(grids(report)) // 2] for at in (0, len(grids(report)) // 2)
                )
                half = len(first) // 2
                self.assertEqual((first[:half], second[:half]), (first[half:], first[:half]))
                self.assertFalse(set(second[half:]) & set(first))

    def test_memory_that_is_saved_in_part(self):
        self.system(memory=(1 << 30) + 22_000_000)
        steps = f"new:large:device:16000000 {START} mix:d mix:e:d close mix:large:d close mix:large:d"
        self.check(
            Script(steps, "--snapshot-budget 1K", outcomes="window window wrote_outside_snapshot alone")
        )

    def test_durations_without_counters(self):
        self.system(counter_error=35)
        process, report = self.profile(["--metrics", "gpu__time_duration.sum"], f"{START} linger:d")
        self.assertEqual((process.returncode, list(messages(report))), (1, ["counters_denied"]))
        self.assertGreaterEqual(report["launches"][0]["metrics"]["gpu__time_duration.sum"]["value"], 3e8)

    def test_launches_are_still_timed_after_a_replay_for_source(self):
        options = ["--section", "source", "--filter-mode", "per-launch-config"]
        _, report = self.profile(options, f"{START} capture mix:d instantiate graph close graph graph sync")
        self.assertEqual(
            [(other["launches"], other["timed"]) for other in report["other_launches"]], [(2, 2)]
        )

    def test_source_counts_survive_the_end_of_the_context(self):
        steps = f"{START} mix:d stir:e:d"
        ran = [int(line.split()[2]) for line in self.execute(SCRIPT, *steps.split()).stdout.splitlines()[1:]]
        process, report = self.profile(["--section", "source"], f"{steps} release")
        self.assertEqual(process.returncode, 0, process.errors)
        for metric, scale in (("source_instructions", 1), ("source_samples", 1000)):
            values = [launch["metrics"][metric]["value"] for launch in report["launches"]]
            self.assertEqual(values, [scale * count for count in ran])

    def test_capture(self):
        self.kprof("capture", "-k", "stir", "-o", "one", SCRIPT, *f"{START} mix:d stir:e@stored:d".split())
        described = self.kprof("inspect", "one.kcap").stdout
        for part in ("stir", "kernel_log", "400"):
            self.assertIn(part, described)

    def test_trace(self):
        steps = f"{START} new:m:managed new:v:mapping push:step mix:d mix:d stir:d fill:d pop free:v"
        tables = "cuda_gpu_kern_sum,cuda_api_sum,nvtx_sum"
        process, report = self.profile(["--stats", tables], steps, ["trace"])
        self.assertEqual(process.output, self.execute(SCRIPT, *steps.split()).stdout)
        kernels, calls, ranges = (report["tables"][name]["rows"] for name in tables.split(","))
        self.assertEqual({row["Name"]: row["Instances"] for row in kernels}, {"mix": 2, "stir": 1})
        self.assertEqual(by("Name", calls)["cuLaunchKernel"]["Num Calls"], 2)
        self.assertEqual([row["Instances"] for row in ranges], [1])


if __name__ == "__main__":
    unittest.main()
