"""Samples, states and lifetimes agree with what the programs measure themselves."""

import collections
import contextlib
import itertools
import json
import os
import shutil
import sqlite3
import sys
import unittest

from sampled import BUSY, PROGRAMS, PYTHONS, SampledTest
from standin import SCRIPT
from support import by, messages


def totals(rows):
    sums = collections.Counter()
    for row in rows:
        sums[row["Function"].strip().rpartition(".")[2]] += row["Total Time (ns)"]
    return sums


class Native(SampledTest):
    def test_samples_find_the_callers_of_code_with_no_frame_pointers(self):
        own = self.record("--sample", "-t", "osrt", BUSY)
        down = self.rows("cpu_top_down")
        self.assertEqual([row["Function"].strip() for row in down[:2]], ["busy", "_start"])
        self.assert_near(down[0]["Total Time (ns)"], own["Running"])
        self.assert_near(totals(down)["planted::heavy"], 600e6)
        self.assert_near(totals(down)["planted::light"], 200e6)
        up = [(row["Depth"], row["Function"].strip()) for row in self.rows("cpu_bottom_up")]
        self.assertEqual(up[:3], [(0, "planted::spin"), (1, "planted::heavy"), (2, "main")])
        self.assertEqual(self.rows("cpu_func_sum")[0]["Function"], "planted::spin")

        self.kprof("report", "run.kprof", "--folded", "stacks")
        folded = dict(line.rsplit(" ", 1) for line in (self.folder / "stacks").read_text().splitlines())
        self.assertEqual(sum(map(int, folded.values())) * 1000, down[0]["Total Time (ns)"])
        self.assertRegex(
            max(folded, key=lambda stack: int(folded[stack])),
            "^busy;_start;.*;main;planted::heavy;planted::spin$",
        )

    def test_the_frequency_sets_the_number_of_samples_and_not_the_time(self):
        self.record("--sampling-frequency", "250", "-t", "osrt", BUSY)
        row = self.rows("cpu_func_sum")[0]
        self.assert_near(row["Samples"], 200)
        self.assert_near(row["Self Time (ns)"], 800e6)

    def test_each_wait_has_its_reason_place_and_time(self):
        own = self.record("--cpuctxsw", "-t", "osrt", BUSY, "waits")
        threads = by("Name", self.rows("cpu_thread_sum"))
        self.assert_near(threads["busy"]["Running (ns)"], own["Running"])
        self.assert_near(threads["waiter"]["Lock (ns)"], own["Lock"])
        self.assert_near(threads["reader"]["I/O (ns)"], own["I/O"])
        self.assert_near(threads["busy"]["Process (ns)"], own["Process"])
        spans = self.rows("cpu_thread_trace")
        main = [span for span in spans if span["TID"] == own["pid"]]
        nap = next(span for span in main if span["State"] == "Sleep")
        self.assert_near(nap["Duration (ns)"], own["Sleep"])
        self.assertRegex(nap["Place"], r"^planted::nap at busy.cpp:\d+, in usleep$")
        self.assertEqual(by("State", main)["Process"]["Woken By"], own["child"])
        waiter = [span for span in spans if span["TID"] == threads["waiter"]["TID"]]
        self.assertEqual(by("State", waiter)["Lock"]["Woken By"], own["pid"])
        for earlier, later in itertools.pairwise(main):
            self.assertEqual(earlier["Start (ns)"] + earlier["Duration (ns)"], later["Start (ns)"])
        self.assertEqual(
            self.json("report", "run.kprof", "--stats", "cpu_func_sum")["tables"]["cpu_func_sum"]["reason"],
            "trace_off",
        )

    def test_a_pinned_program_runs_on_its_core(self):
        core = max(os.sched_getaffinity(0))
        own = self.record("--cpuctxsw", "taskset", "-c", str(core), BUSY, "waits")
        spans = self.rows("cpu_thread_trace", "--pid", str(own["child"]))
        self.assertEqual({span["Core"] for span in spans if span["State"] == "Running"}, {core})

    def test_lifetimes_and_use_cover_a_child_that_never_starts_cuda(self):
        own = self.record("--cpuctxsw", BUSY, "waits")
        lives = by("Name", self.rows("cpu_lifetime_trace"))
        kinds = {name: life["Kind"] for name, life in lives.items()}
        self.assertEqual(
            kinds, {"busy": "Process", "waiter": "Thread", "reader": "Thread", "child": "Process"}
        )
        child = lives["child"]
        self.assertEqual((child["PID"], child["Parent PID"]), (own["child"], own["pid"]))
        self.assert_near(child["End (ns)"] - child["Start (ns)"], own["Process"])
        (library,) = self.rows("cpu_library_trace", "--name", r"regex:libz\.so")
        self.assertEqual((library["PID"], library["End (ns)"]), (own["child"], child["End (ns)"]))
        self.assertGreater(library["Start (ns)"], child["Start (ns)"])
        use = collections.Counter()
        for row in self.rows("cpu_use_trace"):
            use[row["Of"], row["PID"]] += row["Use (%)"] * 1e6
        self.assert_near(use["Process", own["child"]], 200e6)
        self.assertAlmostEqual(use["Thread", own["pid"]], use["Process", own["pid"]], delta=1000)
        self.assertGreater(use["System", None], 0.9 * 400e6)

    def test_a_recording_a_merge_and_perfetto_have_the_same(self):
        own = self.record("--sample", "--save-stream", "stream", BUSY, "waits")
        self.kprof("--from-stream", "stream", "-o", "again", "--no-output")
        for table in ("cpu_top_down", "cpu_thread_trace", "cpu_library_trace", "cpu_use_trace"):
            self.assertEqual(self.rows(table), self.rows(table, report="again.kprof"))
        self.kprof("merge", "-o", "both", "run.kprof", "again.kprof")
        once, twice = (totals(self.rows("cpu_top_down", report=name)) for name in ("run.kprof", "both.kprof"))
        self.assertEqual(twice["planted::light"], 2 * once["planted::light"])
        self.kprof("report", "run.kprof", "--perfetto", "timeline")
        events = json.loads((self.folder / "timeline").read_text())["traceEvents"]
        states = [event for event in events if event["ph"] == "X" and event["cat"] == "cpu"]
        self.assertEqual(len(states), len(self.rows("cpu_thread_trace")))
        self.assertIn(own["child"], {event["pid"] for event in events if event["name"] == "CPU use"})

    def test_a_damaged_stack_is_refused(self):
        self.record("--sample", BUSY, "waits")
        with contextlib.closing(sqlite3.connect(self.folder / "run.kprof")) as report, report:
            report.execute("UPDATE host_stacks SET caller = id")
        self.assertIn("impossible value", self.kprof("report", "run.kprof", status=2).stderr)

    @unittest.skipUnless(os.geteuid() == 0 and shutil.which("setpriv"), "it drops root's capabilities")
    def test_without_privileges_it_records_user_mode(self):
        words = ["trace", "--sample", "-t", "osrt", "-o", "run", BUSY]
        self.execute("setpriv", "--bounding-set=-all", self.program, *words)
        with open("/proc/sys/kernel/perf_event_paranoid") as setting:
            expected = {2: {"user_mode_only"}, 3: {"cpu_not_recorded"}}.get(
                min(int(setting.read()), 3), set()
            )
        self.assertEqual(set(messages(self.json("report", "run.kprof"))), expected)
        if "cpu_not_recorded" not in expected:
            self.assert_near(totals(self.rows("cpu_top_down"))["planted::heavy"], 600e6)

    def test_a_program_that_replaces_another_has_its_own_functions(self):
        loop = "i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done"
        script = f"cp /bin/sh app; ./app -c '{loop}'; sleep 0.3; cp {BUSY} app; ./app"
        self.record("--sample", "-t", "osrt", "sh", "-c", script)
        self.assert_near(totals(self.rows("cpu_top_down"))["planted::heavy"], 600e6)

    def test_a_thread_that_starts_a_program_ends(self):
        program = (
            "import os, threading; threading.Thread(target=os.execvp, args=['echo', ['echo', '0']]).start()"
        )
        self.record("--cpuctxsw", "-t", "osrt", sys.executable, "-c", program)
        self.assertNotIn(None, [row["End (ns)"] for row in self.rows("cpu_lifetime_trace")])

    def test_kprof_profile_takes_nsyss_words(self):
        self.kprof("profile", "-t", "osrt", "-s", "process-tree", "--backtrace=dwarf", "-o", "run", BUSY)
        self.assert_near(totals(self.rows("cpu_top_down"))["planted::heavy"], 600e6)

    def test_folded_stacks_need_samples(self):
        self.kprof("trace", "-o", "run", SCRIPT, "new:a:device")
        self.assertIn("with --sample", self.kprof("report", "run.kprof", "--folded", "out", status=2).stderr)

    def test_released_prefixes_keep_their_meaning(self):
        self.kprof("trace", "--sa", "stream", "--fo", "--cs", SCRIPT, "new:a:device")
        self.assertTrue((self.folder / "stream").exists())


class Python(SampledTest):
    def stacks_at_sleeps(self):
        with contextlib.closing(sqlite3.connect(self.folder / "run.kprof")) as report:
            query = (
                "SELECT host_stacks.id, caller, text, line FROM host_stacks JOIN names ON names.id = function"
            )
            frames = {row[0]: row[1:] for row in report.execute(query)}
            sleeps = report.execute(
                "SELECT python_stack FROM host_spans WHERE state = 6 ORDER BY start_ns"
            ).fetchall()

        def unfold(stack):
            caller, function, line = frames[stack]
            return [*(unfold(caller) if caller else []), [function.rpartition(".")[2], line]]

        return [unfold(stack)[:-1] for (stack,) in sleeps]

    def test_frames_are_those_that_each_interpreter_reports(self):
        for python in PYTHONS:
            with self.subTest(python):
                own = self.record("--sample", "-t", "osrt", python, PROGRAMS / "frames.py")
                self.assertEqual(len(own), 5)
                self.assertEqual(self.stacks_at_sleeps(), own)
                sums = totals(self.rows("python_top_down"))
                self.assert_near(sums["heavy"], 600e6)
                self.assert_near(sums["light"], 200e6)
                self.assertRegex(self.rows("python_line_sum")[0]["Line"], r"frames.py:21$")
                self.assertEqual(self.rows("python_bottom_up")[0]["Function"], "work")

    def test_a_copy_of_the_interpreter_is_read_too(self):
        copy = shutil.copy(sys.executable, self.folder / "python")
        self.assertEqual(
            self.record("--sample", "-t", "osrt", copy, PROGRAMS / "frames.py"), self.stacks_at_sleeps()
        )

    def test_bursts_that_kprof_misses_for_lack_of_a_core_go_to_no_other_function(self):
        words = [
            "trace",
            "--sample",
            "-t",
            "osrt",
            "-o",
            "run",
            "--no-output",
            sys.executable,
            PROGRAMS / "bursts.py",
        ]
        each = int(
            self.execute("taskset", "-c", str(min(os.sched_getaffinity(0))), self.program, *words).stdout
        )
        sums = totals(self.rows("python_top_down"))
        self.assertLess(max(sums["long"], sums["short"]), 1.2 * each)
        self.assertGreater(sums["long"] + sums["short"] + sums["[not sampled]"], 1.8 * each)

    def test_a_wait_for_the_gil_is_told_from_a_lock(self):
        program = "import threading; threading.Thread(target=sum, args=[range(10**8 // 3)]).start(); print(0)"
        self.record("--cpuctxsw", "-t", "osrt", sys.executable, "-c", program)
        worker, main = self.rows("cpu_thread_sum")
        self.assertGreater(main["GIL (ns)"], 0.5 * worker["Running (ns)"])


if __name__ == "__main__":
    unittest.main()
