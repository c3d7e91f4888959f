"""A program that runs a profiler of its own under the kprof command."""

import json
import sys
import unittest
from pathlib import Path

from standin import SCRIPT, StandInTest
from suite.scripts import BLOCKS, outcomes
from support import messages

PROGRAM = """
from notebook import *
for _ in range(2):
    launch(1), launch(1), cuda.cuCtxSynchronize()
    assert guest.guest_start() == 0
    launch(2), cuda.cuCtxSynchronize()
    assert guest.guest_stop() == 1
    {between}
launch(3), launch(3), cuda.cuCtxSynchronize()
"""


class Guest(StandInTest):
    def run_with(self, options, between="", status=1):
        self.environment["PYTHONPATH"] = str(Path(__file__).parent / "programs")
        program = [sys.executable, "-c", PROGRAM.format(between=between), SCRIPT.with_suffix(".cubin")]
        return json.loads(self.kprof("--json", *options, *program, status=status).stdout)

    def test_launches_before_and_after_it_are_measured(self):
        for between in ("", "guest.guest_tear_down()"):
            with self.subTest(between):
                report = self.run_with(["--metrics", BLOCKS], between)
                self.assertEqual(outcomes(report), ["window", "window", "cupti_in_use"] * 2 + ["window"] * 2)
                counts = [launch["metrics"][BLOCKS]["value"] for launch in report["launches"]]
                self.assertEqual(counts, [1, 1, None] * 2 + [3, 3])
                self.assertEqual(list(messages(report)), ["cupti_in_use"])

    def test_launches_after_it_are_timed(self):
        report = self.run_with(["--metrics", "grid_size", "--filter-mode", "per-launch-config"])
        timed = {other["grid"][0]: other["timed"] for other in report["other_launches"]}
        self.assertEqual(timed, {1: 3, 2: 0, 3: 1})

    def test_it_may_start_from_within_a_launch(self):
        between = (
            "launch(4); guest.guest_start_at_launch(); launch(5); cuda.cuCtxSynchronize(); guest.guest_stop()"
        )
        report = self.run_with(["--metrics", BLOCKS, "-s", "3", "-c", "2"], between)
        self.assertEqual(outcomes(report), ["alone", "cupti_in_use"])

    def test_timing_waits_for_any_of_its_records(self):
        between = (
            "guest.guest_record_calls(1); launch(4); cuda.cuCtxSynchronize(); guest.guest_record_calls(0)"
        )
        report = self.run_with(["--metrics", "grid_size", "-s", "3", "-c", "2"], between)
        self.assertEqual(outcomes(report), ["cupti_in_use", "timed"])

    def test_it_is_no_error_if_it_hides_no_selected_launch(self):
        self.assertEqual(outcomes(self.run_with(["--metrics", BLOCKS, "-s", "6"], status=0)), ["window"] * 2)


if __name__ == "__main__":
    unittest.main()
