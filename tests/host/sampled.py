"""Runs programs under kprof trace, on a machine that allows perf_event_open."""

import json
import os
import sys
from pathlib import Path

from standin import StandInTest
from support import BUILD, messages

BUSY = BUILD / "tests/host/busy"
PROGRAMS = Path(__file__).parent / "programs"
PYTHONS = [sys.executable, *os.environ.get("KPROF_PYTHONS", "").split()]


class SampledTest(StandInTest):
    def record(self, *words, command="trace"):
        """Saves run.kprof, and returns what the program printed as JSON."""
        done = self.kprof(command, "-f", "-o", "run", "--no-output", *words)
        if "cpu_not_recorded" in messages(self.json("report", "run.kprof")):
            self.assertFalse(os.environ.get("KPROF_SKIP_NOTHING"), done.stderr)
            self.skipTest("perf_event_open is not allowed")
        return json.loads(done.stdout)

    def rows(self, table, *words, report="run.kprof"):
        return self.json("report", report, "--stats", table, *words)["tables"][table]["rows"]

    def assert_near(self, found, expected, about=""):
        self.assertAlmostEqual(found / expected, 1, delta=0.1, msg=about)
