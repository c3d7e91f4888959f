"""`kprof top` from the agent's sampling to the totals. A kernel of N blocks counts N in each nanosecond."""

import unittest

from standin import SCRIPT, StandInTest
from support import by, messages

# The grids are 1 and 5.
TWO_RANGES = "new:d:device push:both push:first linger:d pop push:second linger:d pop pop sync"


class Sampling(StandInTest):
    def top(self, steps, *options):
        process, report = self.profile(options, steps, ["top"])
        self.assertEqual(process.returncode, 0, process.errors)
        self.assertEqual(process.output, self.execute(SCRIPT, *steps.split()).stdout)
        return report

    def assert_blocks(self, totals, blocks):
        figures = {"dram_read_bandwidth": 1e9, "dram_bandwidth": 2e9, "l2_bandwidth": 32e9, "issue_load": 1}
        for name, scale in figures.items():
            self.assertAlmostEqual(
                totals["metrics"][name]["value"] / scale, blocks, delta=blocks / 10, msg=name
            )

    def assert_two_ranges(self, report):
        ranges = by("name", report["summary"]["ranges"])
        first, second = ranges["first"], ranges["second"]
        self.assert_blocks(first, 1)
        self.assert_blocks(second, 5)
        mean = (first["percent"] + 5 * second["percent"]) / 100
        for totals in (ranges["both"], report["summary"], report["ranking"][0]):
            self.assert_blocks(totals, mean)

    def test_ranges_get_the_counts_of_their_kernels(self):
        report = self.top(TWO_RANGES, "--time", "0:")
        self.assertEqual(messages(report), {})
        self.assert_two_ranges(report)

    def test_a_burst_may_fill_several_images(self):
        self.system(samples_in_image=100)
        self.assert_two_ranges(self.top(TWO_RANGES, "--time", "0:"))

    def test_lost_samples_are_counted_and_the_rest_stand(self):
        self.system(samples_in_buffer=1500)
        report = self.top(TWO_RANGES, "--time", "0:")
        self.assertEqual(list(messages(report)), ["lost_samples"])
        self.assert_two_ranges(report)

    def test_kernels_that_overlap_get_a_blank(self):
        # A lane that ends waits for the GPU, and would hold up the other's allocation.
        lane = "new:d:device on:3 linger:d sleep:300"
        report = self.top(f"{lane} lane {lane}", "--time", "0:")
        for totals in (report["summary"], report["ranking"][0]):
            self.assertEqual(totals["metrics"]["issue_load"]["reason"], "overlapped")

    def test_another_process_on_the_gpu_is_named(self):
        self.system(processes=2)
        self.assertIn("gpu_shared", messages(self.top("new:d:device linger:d sync")))

    def test_denied_counters_leave_the_ranking(self):
        self.system(counter_error=35)
        report = self.top("new:d:device linger:d sync")
        self.assertIn("timed without counters", messages(report)["not_sampled"])
        self.assertEqual(report["ranking"][0]["metrics"]["dram_bandwidth"]["reason"], "no_counters")

    def test_the_program_may_end_within_a_burst(self):
        for ending, status in (("exit:3", 3), ("_exit:4", 4), ("signal:15", -15), ("release", 0)):
            with self.subTest(ending):
                process, _ = self.profile([], f"new:d:device mix:d fork mix:d {ending}", ["top"])
                self.assertEqual(process.returncode, status, process.errors)

    def test_every_step_has_its_pause(self):
        report = self.top("new:a:device linger:a" + 2 * " sync sleep:600 linger:a" + " sync")
        self.assertEqual(report["summary"]["steps"], 2)
        self.assertGreaterEqual(report["summary"]["gpu"]["pauses_ns"], 2 * 600e6)


unittest.main()
