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

    def test_a_kernel_cannot_be_picked_from_one(self):
        self.assertIn("-k", self.kprof("--replay-mode", "range", "-k", "mix", SCRIPT, status=2).stderr)

    def test_a_capture_ends_it_with_a_reason(self):
        steps = f"{START} start mix:d capture mix:e instantiate graph stop"
        self.check(Script(steps, "--replay-mode app-range", outcomes="capture_in_progress"))


class Frees(StandInTest):
    def test_a_driver_that_frees_anyway_is_found_out(self):
        self.system(rereads_parameters=0)
        self.check(Script(f"{START} {'scratch:d ' * 3}", outcomes="alone alone alone"))
        self.check(Script(f"{START} {'new:f:device mix:f free:f ' * 3}", outcomes="alone alone alone"))

    def test_held_memory_goes_back_before_an_allocation_would_fail(self):
        self.system(memory=(1 << 30) + 60_000_000)
        again = "new:f:device:12000000 mix:d free:f "
        self.check(Script(f"{START} {again * 100}", "--snapshot-budget 1K"))


class Waits(StandInTest):
    def test_an_unselected_kernel_is_not_held_for_one_that_waits_for_it(self):
        steps = f"{START} on:3 mix:e await:d on:2 set:d:1 sync"
        process, report = self.profile(["--metrics", BLOCKS, "-k", "mix", "--wait-limit", "60"], steps)
        self.assertEqual(process.output, self.execute(SCRIPT, *steps.split()).stdout)
        self.assertEqual(outcomes(report), ["alone"])


if __name__ == "__main__":
    unittest.main()
