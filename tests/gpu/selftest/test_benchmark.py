"""The benchmark's reading and judging of results. Needs no GPU."""

import json
import math
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from benchmark import agreement, launches, process
from benchmark.launches import BenchmarkError, Launch
from benchmark.rows import ROWS

BENCH = Path(__file__).resolve().parents[3] / "tools/bench"
INSTRUCTIONS = "smsp__inst_executed.sum"


def pairs_of(metric, ours, theirs):
    def launch(value):
        return Launch("k", (1, 1, 1), (32, 1, 1), {} if value is None else {metric: value})

    return [(launch(a), launch(b)) for a, b in zip(ours, theirs, strict=True)]


class NcuCsv(unittest.TestCase):
    def test_reads_the_raw_page(self):
        text = (
            "==PROF== Connected to process 7 (python)\n"
            '"ID","Kernel Name","Block Size","Grid Size","a__b.sum","c__d.pct"\r\n'
            '"","","","","byte","%"\n'
            '"0","void f<int, 2>(int *, ""x"")","(256, 1, 1)","(4096, 2, 1)","33,558,784","n/a"\n'
            "==WARNING== something\n"
            '"1","g()","(1, 1, 1)","(1, 1, 1)","nan","35.80"\n'
        )
        self.assertEqual(
            launches.from_ncu_csv(text),
            [
                Launch('void f<int, 2>(int *, "x")', (4096, 2, 1), (256, 1, 1), {"a__b.sum": 33558784}),
                Launch("g()", (1, 1, 1), (1, 1, 1), {"c__d.pct": 35.8}),
            ],
        )

    def test_passes_on_what_ncu_said_instead(self):
        with self.assertRaisesRegex(BenchmarkError, "ERR_NVGPUCTRPERM"):
            launches.from_ncu_csv("==ERROR== ERR_NVGPUCTRPERM\n")


class Agreement(unittest.TestCase):
    def test_statistics(self):
        result = agreement.compare(
            "t__x.sum", pairs_of("t__x.sum", [200 - 2 * n for n in range(1, 21)], [200] * 20)
        )
        self.assertEqual((result.median, result.percentile_95, result.worst), (10.5, 19, 20))
        self.assertEqual((result.bias, result.worst_launch), (-10.5, 19))

    def test_limits(self):
        for metric, ours, theirs, holds in (
            ("t__x.sum", [105, 105, 900], [100] * 3, True),
            ("t__x.sum", [94, 106, 100], [100] * 3, False),
            ("t__x.avg.pct_of_peak", [3, 3, 50], [1] * 3, True),
            ("t__x.pct", [93, 93, 90], [90] * 3, False),
            (INSTRUCTIONS, [101, 100, 99], [100] * 3, True),
            (INSTRUCTIONS, [100, 100, 102], [100] * 3, False),
            ("t__x.sum", [0, 0, 5], [0] * 3, True),
            ("t__x.sum", [100, 100, None], [100] * 3, False),
            ("t__x.sum", [100], [None], False),
        ):
            with self.subTest(metric=metric, ours=ours, theirs=theirs):
                self.assertEqual(agreement.compare(metric, pairs_of(metric, ours, theirs)).holds(), holds)

    def test_a_percentage_that_is_far_off_at_one_long_launch_is_a_stray(self):
        pairs = pairs_of("t__x.pct", [50, 30, 30, 40], [50] * 4)
        for (_, theirs), nanoseconds in zip(pairs, (9000, 9000, 2000, 9000), strict=True):
            theirs.values["gpu__time_duration.sum"] = nanoseconds
        self.assertEqual(agreement.strays("t__x.pct", pairs), [1])

    def test_any_difference_from_zero_is_infinite(self):
        self.assertEqual(agreement.compare("t__x.sum", pairs_of("t__x.sum", [1], [0])).worst, math.inf)

    def test_only_the_same_launches_pair_up(self):
        a, b = (Launch("k", (blocks, 1, 1), (32, 1, 1), {}) for blocks in (1, 2))
        self.assertEqual(agreement.pair_up([a, b], [a], limit=1), [(a, a)])
        self.assertEqual(len(agreement.pair_up([a, b], [a, b], limit=60)), 2)
        for ours, theirs in (([a, b], [a]), ([a], [a, b]), ([a, b], [b, a]), ([], [])):
            with self.assertRaises(BenchmarkError):
                agreement.pair_up(ours, theirs, limit=None)


class Verdict(unittest.TestCase):
    """tools/bench on made-up results of four launches, for which ncu reads 100 everywhere."""

    def judge(self, ncu_seconds=20, ncu_launches=None, method="window", changed=None, name="transformer"):
        row = next(row for row in ROWS if row.name == name)
        values = dict.fromkeys(row.metrics, 100) | (changed or {})
        launch = {"kernel": {"short": "k"}, "grid": [2, 1, 1], "block": [32, 1, 1], "method": method}
        launch |= {
            "explanation": "it spun",
            "metrics": {name: {"value": value} for name, value in values.items()},
        }
        report = {"devices": [{"name": "Test GPU"}], "launches": [launch] * 4}
        report |= {"totals": {"launches": 4, "measured": 4, "passes": 9}}
        phases = {"snapshot": 250_000_000, "measure": 400_000_000, "switch_pass": 100_000_000}
        report |= {"phases": [{"name": name, "nanoseconds": time} for name, time in phases.items()]}
        table = [["ID", "Kernel Name", "Grid Size", "Block Size", *row.metrics]]
        table += [
            [n, "k()", "(2, 1, 1)", "(32, 1, 1)", *[100] * len(row.metrics)] for n in range(ncu_launches or 4)
        ]
        with tempfile.TemporaryDirectory() as kept:
            folder = Path(kept, row.name)
            folder.mkdir()
            (folder / "kprof.json").write_text(json.dumps(report))
            (folder / "ncu.csv").write_text(
                "".join(",".join(f'"{cell}"' for cell in line) + "\n" for line in table)
            )
            for tool, seconds, limit in (("kprof", 1, None), ("ncu", ncu_seconds, ncu_launches)):
                timing = {"step_seconds": seconds, "process_seconds": 20, "launch_limit": limit}
                (folder / f"{tool}.timing").write_text(json.dumps(timing))
            done = subprocess.run([BENCH, "--row", row.name, "--from", kept], capture_output=True, text=True)
        self.assertEqual(done.stderr, "")
        return done.returncode, done.stdout

    def test_targets_met(self):
        status, output = self.judge(changed={"dram__bytes_write.sum": 5000})
        self.assertEqual(status, 0, output)
        for expected in ("Test GPU", "20.0 times", "snapshot", "0.250 s", "floor it would be 40.0"):
            self.assertIn(expected, output)

    def test_a_partial_ncu_run_is_scaled_and_labelled(self):
        status, output = self.judge(ncu_seconds=6, ncu_launches=1)
        self.assertEqual(status, 0, output)
        self.assertRegex(output, r"(?s)first 1 of 4 launches.*24\.0 times")

    def test_targets_missed(self):
        for results, miss in (
            ({"ncu_seconds": 19.9}, "19.9 times"),
            ({"method": None}, "4 launches were not measured: it spun"),
            ({"changed": {INSTRUCTIONS: 102}}, INSTRUCTIONS),
            ({"changed": {INSTRUCTIONS: None}}, f"{INSTRUCTIONS}: no value for 4"),
        ):
            with self.subTest(miss):
                status, output = self.judge(**results)
                self.assertEqual(status, 1)
                self.assertIn(f"MISSED transformer: {miss}", output)

    def test_a_row_without_a_speed_target_still_judges_values(self):
        status, output = self.judge(name="reads", ncu_seconds=0.5)
        self.assertEqual(status, 0, output)
        status, output = self.judge(name="reads", changed={"lts__t_tag_requests.sum": 127})
        self.assertEqual(status, 1)
        self.assertIn("MISSED reads: lts__t_tag_requests.sum", output)


class BoundedProcess(unittest.TestCase):
    def run_shell(self, script, timeout, **details):
        with tempfile.TemporaryDirectory() as folder:
            return process.run(["sh", "-c", script], Path(folder, "log"), timeout, **details)

    def test_streams_and_status(self):
        done = self.run_shell("cat; echo $WORD >&2; exit 3", 60, env={"WORD": "said"}, stdin="given")
        self.assertEqual((done.stdout, done.stderr, done.ending()), ("given", "said\n", "exit status 3"))

    def test_a_timeout_ends_the_children_too(self):
        done = self.run_shell("sleep 600 & echo $!; wait", 1)
        self.assertTrue(done.timed_out)

        def child_runs():
            try:
                return ") Z " not in Path(f"/proc/{int(done.stdout)}/stat").read_text()
            except OSError:
                return False

        deadline = time.monotonic() + 10
        while child_runs() and time.monotonic() < deadline:
            time.sleep(0.01)
        self.assertFalse(child_runs())
