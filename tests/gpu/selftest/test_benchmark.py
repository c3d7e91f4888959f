"""The benchmark's reading and judging of results. Needs no GPU."""

import json
import math
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from benchmark import agreement, process
from benchmark.launches import Launch
from benchmark.rows import ROWS

BENCH = Path(__file__).resolve().parents[3] / "tools/bench"
INSTRUCTIONS = "smsp__inst_executed.sum"
DURATION = "gpu__time_duration.sum"
OCCUPANCY = agreement.OCCUPANCY
REQUESTS = "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"


def pairs_of(metric, ours, theirs):
    def launch(value):
        return Launch("k", {} if value is None else {metric: value})

    return [(launch(a), launch(b)) for a, b in zip(ours, theirs, strict=True)]


class Agreement(unittest.TestCase):
    def test_statistics(self):
        result = agreement.compare(
            "t__x.sum", pairs_of("t__x.sum", [200 - 2 * n for n in range(1, 21)], [200] * 20)
        )
        self.assertEqual((result.median, result.percentile_95, result.worst), (10.5, 19, 20))
        self.assertEqual((result.bias, result.worst_launch), (-10.5, 19))

    def test_limits(self):
        for metric, ours, theirs, holds in (
            (OCCUPANCY, [3, 3, 50], [1] * 3, True),
            (OCCUPANCY, [93, 93, 90], [90] * 3, False),
            (DURATION, [150] * 3, [100] * 3, True),
            (INSTRUCTIONS, [101, 100, 99], [100] * 3, True),
            (INSTRUCTIONS, [100, 100, 102], [100] * 3, False),
            ("t__x.sum", [0, 0, 5], [0] * 3, True),
            ("t__x.sum", [100, 100, None], [100] * 3, False),
            ("t__x.sum", [100], [None], False),
            ("dram__bytes_read.sum", [900], [100], True),
            ("dram__bytes_read.sum", [None], [100], False),
        ):
            with self.subTest(metric=metric, ours=ours, theirs=theirs):
                result = agreement.compare(metric, pairs_of(metric, ours, theirs))
                self.assertEqual(result.holds(steady_median=True), holds)

    def test_only_counts_that_follow_from_the_program_are_judged_everywhere(self):
        for metric, judged in {
            INSTRUCTIONS: True,
            REQUESTS: True,
            "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum": True,
            "l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit.sum": False,
            "smsp__inst_executed.sum.per_second": False,
            "smsp__inst_executed_op_branch.sum": False,
            DURATION: False,
        }.items():
            result = agreement.compare(metric, pairs_of(metric, [200], [100]))
            self.assertEqual(result.holds(steady_median=False), not judged, metric)

    def test_any_difference_from_zero_is_infinite(self):
        self.assertEqual(agreement.compare("t__x.sum", pairs_of("t__x.sum", [1], [0])).worst, math.inf)


def judge_kept(name, files):
    """Runs tools/bench on one row's kept files. What is not text is written as JSON."""
    with tempfile.TemporaryDirectory() as kept:
        Path(kept, name).mkdir()
        for file, content in files.items():
            Path(kept, name, file).write_text(content if isinstance(content, str) else json.dumps(content))
        done = subprocess.run([BENCH, "--row", name, "--from", kept], capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


class Verdict(unittest.TestCase):
    """tools/bench on made-up results of four launches, which take kprof 1 s and read 100 everywhere."""

    def judge(
        self,
        name="transformer",
        method="window",
        changed=None,
        others=(),
        step=15,
        seconds=(2, 2, 2, 2),
        measured=4,
        kernels="kkkk",
        value=100,
    ):
        """`method` and `changed` are kprof's results, and those from `step` on are the baseline's."""
        metrics = [*next(row for row in ROWS if row.name == name).metrics, *others]
        values = dict.fromkeys(metrics, 100) | (changed or {})
        launch = {"kernel": {"mangled": "k"}, "method": method, "explanation": "it spun"}
        launch |= {"metrics": {name: {"value": value} for name, value in values.items()}}
        report = {"devices": [{"name": "Test GPU"}], "launches": [launch] * 4}
        report |= {"totals": {"launches": 4, "measured": 4, "passes": 9}}
        phases = {"snapshot": 250_000_000, "measure": 400_000_000, "switch_pass": 100_000_000}
        report |= {"phases": [{"name": name, "nanoseconds": time} for name, time in phases.items()]}
        table = [["kernel", "seconds", "passes", *metrics]]
        for index, kernel in enumerate(kernels):
            table.append(
                [kernel, seconds[index], *([9, *[value] * len(metrics)] if index < measured else [0])]
            )
        files = {"kprof.json": report, "baseline.csv": "\n".join(",".join(map(str, line)) for line in table)}
        for tool, time_taken in (("kprof", 1), ("baseline", step)):
            files[f"{tool}.timing"] = {"step_seconds": time_taken, "process_seconds": 20}
        return judge_kept(name, files)

    def expect_met(self, **results):
        status, output = self.judge(**results)
        self.assertEqual(status, 0, output)
        return output

    def test_targets_met(self):
        output = self.expect_met(changed={"dram__bytes_write.sum": 5000})
        for expected in ("Test GPU", "15.0 times", "snapshot", "0.250 s", "floor it would be 30.0"):
            self.assertIn(expected, output)

    def test_scaling_repeats_only_the_quickest_launch(self):
        # 10 s of set-up, 7 s for the two measured launches, and 1 s for the two that ran once.
        output = self.expect_met(step=18, seconds=(5, 2, 0.5, 0.5), measured=2)
        self.assertRegex(output, r"(?s)first 2 of 4 launches.*21\.0 times")

    def test_occupancy_is_judged_only_over_a_whole_steady_row(self):
        self.expect_met(changed={OCCUPANCY: 150}, measured=2)
        self.assertIn("no target", self.expect_met(name="one-pass", changed={OCCUPANCY: 150}, step=0.5))

    def test_the_full_set_has_its_counts_judged(self):
        output = self.expect_met(name="full", others=[REQUESTS, "t__x.sum"], changed={"t__x.sum": 150})
        self.assertIn("Of 2 other counters, 1 follow from the program; 1 of those", output)

    def test_targets_missed(self):
        for results, miss in (
            ({"step": 14.9}, "14.9 times"),
            ({"method": None}, "4 launches were not measured: it spun"),
            ({"changed": {INSTRUCTIONS: 102}}, INSTRUCTIONS),
            ({"changed": {OCCUPANCY: 103}}, OCCUPANCY),
            ({"changed": {INSTRUCTIONS: None}}, f"{INSTRUCTIONS}: no value for 4"),
            ({"value": "nan"}, f"{INSTRUCTIONS}: no value for 4"),
            ({"measured": 0}, "the baseline measured no launch"),
            ({"kernels": "kkk"}, "kprof lists 4 launches, and the baseline 3"),
            ({"kernels": "kkkx", "measured": 2}, "launch 3 is k for kprof, but x"),
            ({"name": "small", "changed": {INSTRUCTIONS: 102}}, INSTRUCTIONS),
            ({"name": "full", "others": [REQUESTS], "changed": {REQUESTS: 102}}, REQUESTS),
            ({"name": "full"}, "no other count was compared"),
        ):
            with self.subTest(results):
                status, output = self.judge(**results)
                self.assertEqual(status, 1)
                self.assertIn(f"MISSED {results.get('name', 'transformer')}: {miss}", output)

    def test_per_launch_config_must_time_every_other_launch(self):
        for timed, expected in (
            (90, "Every enforced target is met"),
            (89, "not every other launch was timed"),
        ):
            report = {
                "totals": {"measured": 1, "launches": 1},
                "other_launches": [{"launches": 90, "timed": timed}],
            }
            files = {"100-steps.json": report, "100-steps.timing": {"step_seconds": 3}}
            self.assertIn(expected, judge_kept("per-launch-config", files)[1])

    def test_sampling_must_be_cheap_and_must_have_happened(self):
        for row, step, rows, expected in (
            ("sample-host", 1.04, [{}], "Every enforced target is met"),
            ("sample-host", 1.06, [{}], "percent added to a step is 6.00"),
            ("sample", 1.06, [{}], "percent added to a step is 6.00"),
            ("sample", 1, [], "the CPU was not sampled"),
        ):
            files = {}
            for run in range(8):
                files[f"plain{run}.timing"] = {"step_seconds": 1}
                files[f"sampled{run}.timing"] = {"step_seconds": step}
                files[f"sampled{run}.json"] = {"tables": {"cpu_func_sum": {"rows": rows}}}
            self.assertIn(expected, judge_kept(row, files)[1])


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
