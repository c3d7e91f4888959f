"""Graphs and ranges as one, windows that outlast frees, and both of CUPTI's ways to count."""

import unittest

from standin import SCRIPT, StandInTest
from suite.scripts import BLOCKS, Script, outcomes
from suite.units import BODY, FREES, HOST, START, TWICE, WHOLE, WHOLES
from support import by, messages


class SharedWithTheGpu(StandInTest):
    def test_every_script(self):
        for api in ("profiling", "range"):
            self.environment["KPROF_COUNTER_API"] = api
            for name, script in (WHOLES | FREES).items():
                with self.subTest(f"{name}, {api}"):
                    self.check(script)


class Graphs(StandInTest):
    def test_a_filter_matches_the_graph_or_any_of_its_kernels(self):
        steps = f"{START} capture mix:d instantiate graph capture {BODY} guard graph"
        for name, expected in {"stir": [2], "graph_1": [1], "graph": [1, 2], "say": []}.items():
            with self.subTest(name):
                _, report = self.profile(["--metrics", BLOCKS, *WHOLE.split(), "-k", name], steps)
                found = [launch["kernel"]["function"] for launch in report["launches"]]
                self.assertEqual(found, [f"graph_{number}" for number in expected])

    def test_it_has_no_launch_data_source_or_advice(self):
        _, report = self.profile(
            ["--set", "full", "--metrics", BLOCKS], f"{START} capture {BODY} guard graph"
        )
        (graph,) = report["launches"]
        self.assertEqual(graph["metrics"][BLOCKS]["value"], 1 + 5)
        for metric in ("grid_size", "registers_per_thread", "theoretical_occupancy", "source_instructions"):
            self.assertEqual(graph["metrics"][metric]["explanation"], "only a single kernel has it")
        self.assertEqual(report["advice"]["findings"], [])
        self.assertNotIn("unlisted_launches", messages(report))

    def test_the_text_says_what_it_is(self):
        text = self.kprof(SCRIPT, *f"{START} capture {BODY} guard graph".split()).stdout
        self.assertIn("graph_1  all of its kernels as one\n", text)

    def test_host_nodes_that_replay_cannot_leave_out_have_a_way_out(self):
        shares = f"{HOST} capture mix:d host_function:h mix:d:h instantiate graph"
        for steps, options in ((shares, ""), (f"{HOST} {TWICE}", ""), (f"{HOST} {TWICE}", WHOLE)):
            with self.subTest(f"{options} {steps}"):
                report = self.check(Script(steps, options, frozenset({"graph_not_replayable"})))
                way_out = by("code", report["messages"])["graph_not_replayable"]["way_out"]
                self.check(Script(steps, " ".join(way_out.split()[:4]), outcomes="application_range"))

    def test_a_kernel_that_reads_what_a_host_node_wrote_unrecognised_is_not_measured(self):
        steps = f"{HOST} capture host_function:h mix:d:h@encoded instantiate graph graph"
        self.check(Script(steps, outcomes="not_replayable graph_not_replayable"))


class Ranges(StandInTest):
    STEPS = f"{START} mix:d start mix:d mix:d stop mix:d start mix:d stop start mix:d mix:d"

    def blocks(self, *options):
        process, report = self.profile(
            ["--metrics", BLOCKS, "--replay-mode", "app-range", *options], self.STEPS
        )
        self.assertEqual(process.returncode, 0, process.errors)
        return [launch["metrics"][BLOCKS]["value"] for launch in report["launches"]]

    def test_only_what_lies_within_counts_and_the_last_ends_with_the_program(self):
        self.assertEqual(self.blocks(), [5 + 9, 17, 21 + 25])

    def test_skip_and_count_are_of_ranges(self):
        self.assertEqual(self.blocks("-s", "1", "-c", "1"), [17])

    def test_a_program_without_one_is_told_how_to_mark_one(self):
        _, report = self.profile(["--replay-mode", "app-range"], f"{START} mix:d")
        self.assertIn("--nvtx-include", by("code", report["messages"])["no_range"]["way_out"])

    def test_a_kernel_cannot_be_picked_from_one(self):
        self.assertIn("-k", self.kprof("--replay-mode", "range", "-k", "mix", SCRIPT, status=2).stderr)

    def test_a_capture_ends_it_with_a_reason(self):
        steps = f"{START} start mix:d capture mix:e instantiate graph stop"
        report = self.check(Script(steps, "--replay-mode app-range", outcomes="capture_in_progress"))
        self.assertIn("outside the range", report["messages"][0]["way_out"])

    def test_so_does_the_release_of_its_context(self):
        _, report = self.profile(["--replay-mode", "app-range"], f"{START} start mix:d release")
        self.assertIn("its context ended first", report["launches"][0]["explanation"])


class Frees(StandInTest):
    def test_a_driver_that_frees_anyway_is_found_out(self):
        self.system(rereads_parameters=0)
        self.check(Script(f"{START} {'scratch:d ' * 3}", outcomes="alone alone alone"))
        self.check(Script(f"{START} {'new:f:device mix:f free:f ' * 3}", outcomes="alone alone alone"))

    def test_held_memory_goes_back_before_an_allocation_would_fail(self):
        self.system(memory=(1 << 30) + 200_000_000)
        again = "new:f:device:2000000 mix:d free:f "
        steps = f"{START} {again * 3} new:all:device:{(1 << 30) + 199_000_000} free:all"
        self.check(Script(steps, outcomes="alone window window"))

    def test_memory_that_cannot_go_back_is_owned_up_to(self):
        self.system(memory=(1 << 30) + 60_000_000)
        steps = f"{START} mix:d on:3 await:e new:all:device:{(1 << 30) + 59_000_000}"
        _, report = self.profile(["--metrics", BLOCKS, "-k", "mix", "--wait-limit", "0.1"], steps)
        self.assertEqual(by("code", report["messages"])["memory_withheld"]["severity"], "error")


class GreenContexts(StandInTest):
    STEPS = f"{START} mix:d green mix:d fill:e stir:e:d on:0 mix:e"
    FEWEST = "sm__ctas_launched.min"

    def test_a_launch_is_measured_on_its_own_sms(self):
        for mode, method in {"kernel": "window", "application": "application"}.items():
            with self.subTest(mode):
                options = f"--replay-mode {mode} --metrics {self.FEWEST},sm_count"
                script = Script(
                    self.STEPS, options, outcomes=f"{method} green_context green_context {method}"
                )
                metrics = [launch["metrics"] for launch in self.check(script)["launches"]]
                self.assertEqual([own[self.FEWEST]["value"] for own in metrics], [1, 0, 0, 13])
                self.assertEqual([own["sm_count"]["value"] for own in metrics], [132, 16, 16, 132])

    def test_advice_that_takes_the_whole_gpu_for_granted_is_left_out(self):
        _, report = self.profile([], self.STEPS)
        advised = {launch for finding in report["advice"]["findings"] for launch in finding["launches"]}
        self.assertEqual(advised, {0, 3})

    def test_a_graph_has_a_way_out(self):
        steps = f"{START} capture {BODY} instantiate green graph"
        report = self.check(Script(steps, outcomes="graph_not_replayable " * 2))
        way_out = by("code", report["messages"])["graph_not_replayable"]["way_out"]
        self.check(Script(steps, " ".join(way_out.split()[:4]), outcomes="green_context"))


class Waits(StandInTest):
    def test_an_unselected_kernel_is_not_held_for_one_that_waits_for_it(self):
        steps = f"{START} on:3 mix:e await:d on:2 set:d:1 sync"
        process, report = self.profile(["--metrics", BLOCKS, "-k", "mix", "--wait-limit", "60"], steps)
        self.assertEqual(process.output, self.execute(SCRIPT, *steps.split()).stdout)
        self.assertEqual(outcomes(report), ["alone"])


if __name__ == "__main__":
    unittest.main()
