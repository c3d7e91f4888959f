"""Each planted cause of the GPU's idle time is named, with a time within 10% of the program's own figure."""

import os
import sys
import unittest

from sampled import PROGRAMS, SampledTest
from standin import SCRIPT
from support import BUILD, ROOT, by, messages

PLANTED = PROGRAMS / "planted.py"


def line_of(cause):
    lines = PLANTED.read_text().splitlines()
    return 1 + next(at for at, line in enumerate(lines) if line.endswith(f"# {cause}"))


class Idle(SampledTest):
    def setUp(self):
        super().setUp()
        self.environment["PYTHONPATH"] = str(ROOT / "tests/standin/programs")

    def leading(self, cause, state, python=sys.executable, option="--sample"):
        expected = self.record(option, python, PLANTED, f"{SCRIPT}.cubin", cause)
        rows = self.rows("gpu_idle_sum")
        self.assertAlmostEqual(sum(row["Time (%)"] for row in rows), 100, places=3)
        # A busy machine adds preemption of its own.
        row = next(row for row in rows if row["State"] == state or row["State"] != "Preempted")
        self.assertEqual(row["State"], state, rows)
        self.assert_near(row["Total Time (ns)"], expected, rows)
        return row

    def test_a_sleep(self):
        place = f"wait at planted.py:{line_of('sleep')}"
        self.assertEqual(self.leading("sleep", "Sleep", option="--cpuctxsw")["Place"], place)
        finding = by("Code", self.rows("findings"))["idle_causes"]
        self.assertRegex(finding["Finding"], rf"the launching thread spent \d+% sleeping in {place}")

    def test_a_lock(self):
        row = self.leading("lock", "Lock")
        self.assertEqual(row["Place"], f"wait at planted.py:{line_of('lock')}")
        main = min(thread["TID"] for thread in self.rows("cpu_thread_sum"))
        self.assertNotIn(f" {main})", row["Probably For"])

    def test_a_queue_that_another_process_fills(self):
        row = self.leading("queue", "Process")
        self.assertRegex(row["Place"], rf"^wait at planted.py:{line_of('queue')}, in (Queue\.)?get$")
        processes = [row["PID"] for row in self.rows("cpu_lifetime_trace") if row["Kind"] == "Process"]
        self.assertIn(f"(process {processes[1]})", row["Probably For"])

    @unittest.skipUnless(os.environ.get("KPROF_TORCH_PYTHON"), "KPROF_TORCH_PYTHON names no PyTorch")
    def test_pytorchs_data_loader(self):
        row = self.leading("loader", "Process", os.environ["KPROF_TORCH_PYTHON"])
        self.assertEqual(
            row["Place"], f"wait at planted.py:{line_of('loader')}, in _BaseDataLoaderIter.__next__"
        )
        self.assertIn("pt_data_worker", row["Probably For"])

    @unittest.skipUnless(os.environ.get("KPROF_TORCH_PYTHON"), "KPROF_TORCH_PYTHON names no PyTorch")
    def test_a_place_names_what_was_called_and_not_its_wrappers(self):
        self.record("--sample", os.environ["KPROF_TORCH_PYTHON"], PLANTED, f"{SCRIPT}.cubin", "module")
        row = next(row for row in self.rows("gpu_idle_sum") if row["State"] == "Running")
        self.assertEqual(row["Place"], f"wait at planted.py:{line_of('module')}, in Linear.forward")

    def test_a_process_behind_a_socket_or_behind_a_thread_that_relays(self):
        for cause in ("socket", "pool"):
            self.assertIn("process", self.leading(cause, "Process")["Probably For"])

    def test_a_wait_that_times_out_is_for_nobody(self):
        self.assertEqual(self.leading("timeout", "Lock")["Probably For"], "")

    def test_a_native_thread_that_calls_python_has_the_time_of_both(self):
        engine = BUILD / "tests/host/libengine.so"
        in_hook = self.record("--sample", sys.executable, PROGRAMS / "hooked.py", f"{SCRIPT}.cubin", engine)
        rows = [row for row in self.rows("gpu_idle_sum") if row["State"] == "Running"]
        for function, expected in (("native_work", 50 * 30e6), ("hook", in_hook)):
            found = sum(row["Total Time (ns)"] for row in rows if row["Place"].startswith(function))
            self.assert_near(found, expected, rows)

    def test_a_time_within_one_gap_is_all_idle(self):
        self.kprof(
            "trace", "--cpuctxsw", "-o", "run", SCRIPT, "new:a:device", "mix:a", "sync", "sleep:300", "mix:a"
        )
        start = self.rows("cuda_gpu_trace")[-1]["Start (ns)"] - 200_000_000
        (row,) = self.rows("gpu_idle_sum", "--time", f"{start}ns:{start + 20_000_000}ns")
        self.assertEqual((row["State"], row["Total Time (ns)"]), ("Sleep", 20_000_000))

    def test_too_few_cores(self):
        self.leading("cores", "Preempted")

    def test_heavy_python(self):
        self.assertRegex(self.leading("python", "Running")["Place"], r"^work at planted.py:\d+$")

    def test_top_says_the_same_of_its_steady_state(self):
        self.record("--sample", sys.executable, PLANTED, f"{SCRIPT}.cubin", "sleep", command="top")
        text = " ".join(self.kprof("report", "run.kprof").stdout.split())
        self.assertRegex(text, rf"spent \d+% sleeping in wait at planted.py:{line_of('sleep')}")
        self.assertIn("at a time. Remove the sleep", text)
        summary = self.json("report", "run.kprof")["summary"]
        waits = ("waiting_for_launches_ns", "pauses_ns", "in_graph_launches_ns", "between_queued_ns")
        self.assertEqual(
            sum(cause["ns"] for cause in summary["idle_causes"]), sum(summary["gpu"][wait] for wait in waits)
        )

    def test_a_native_program_is_named_by_its_function(self):
        steps = ["new:a:device", "mix:a", "sync", "sleep:300", "mix:a", "sync"]
        self.kprof("trace", "--sample", "-o", "run", SCRIPT, *steps)
        row = self.rows("gpu_idle_sum")[0]
        self.assertEqual(row["State"], "Sleep")
        self.assertRegex(row["Place"], r"^Lane::use_host.*, in nanosleep$")

    def test_where_the_kernel_refuses_it_says_so_and_keeps_the_rest(self):
        words = ["trace", "--sample", "-o", "run", SCRIPT, "new:a:device", "mix:a", "mix:a"]
        done = self.execute(BUILD / "tests/host/without_perf", self.program, *words)
        self.assertIn("perf_event_open failed: Operation not permitted", done.stderr)
        self.assertIn("--cap-add PERFMON", done.stderr)
        report = self.json("report", "run.kprof")
        self.assertIn("cpu_not_recorded", messages(report))
        self.assertEqual(report["tables"]["cuda_gpu_kern_sum"]["rows"][0]["Instances"], 2)
        self.assertEqual(report["tables"]["cpu_func_sum"]["reason"], "not_supported")


if __name__ == "__main__":
    unittest.main()
