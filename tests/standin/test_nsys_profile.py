"""What `kprof profile` records, and when it ends the program. A script's grids are 1, 5, 9, ..."""

import signal
import time
import unittest

from standin import SCRIPT, StandInTest
from support import by, messages

THREE_SPANS = "new:d:device mix:d " + "start mix:d sync stop mix:d " * 3 + "sync"
THREE_RANGES = THREE_SPANS.replace("start", "push:step push:inner").replace("stop", "pop pop")
FOREVER = " sleep:600000"


class NsysProfile(StandInTest):
    def record(self, options, steps, wrapper=(), status=0):
        """Returns the finished process, and the report with its kernels' grids."""
        words = ["profile", "-f", "true", "-o", "run", *options.split(), *wrapper, SCRIPT, *steps.split()]
        done = self.kprof(*words, status=status)
        report = self.json("report", "run.nsys-rep", "--stats", "cuda_gpu_trace,nvtx_sum,cuda_api_trace")
        report["rows"] = {name: table["rows"] for name, table in report["tables"].items()}
        report["grids"] = [row["GrdX"] for row in report["rows"]["cuda_gpu_trace"] if row["GrdX"]]
        return done, report

    def test_each_way_to_end_a_capture_range(self):
        for trigger, steps in [("-c cudaProfilerApi", THREE_SPANS), ("-c nvtx -p step", THREE_RANGES)]:
            reference = self.execute(SCRIPT, *steps.split()).stdout
            for end, grids in [
                ("stop", [5]),
                ("none", [5, 9, 13, 17, 21, 25]),
                ("repeat", [5, 13, 21]),
                ("repeat:2", [5, 13]),
                ("repeat-shutdown:2 --kill none", [5, 13]),
            ]:
                with self.subTest(f"{trigger} {end}"):
                    done, report = self.record(f"{trigger} --capture-range-end {end}", steps)
                    self.assertEqual(report["grids"], grids)
                    self.assertEqual(done.stdout, reference)

    def test_the_time_between_capture_ranges_is_not_idle(self):
        for trigger, start, stop in [
            ("cudaProfilerApi", "start", "stop"),
            ("nvtx -p step", "push:step", "pop"),
        ]:
            span = f"{start} mix:d sync sleep:100 mix:d sync {stop} "
            self.record(f"-c {trigger} --capture-range-end repeat", f"new:d:device {span} sleep:1000 {span}")
            gpu = self.json("report", "run.kprof", "--page", "summary", "--time", "0:")["summary"]["gpu"]
            self.assertTrue(0.2e9 < gpu["pauses_ns"] < 1e9, gpu)
            idle = by("Code", self.json("report", "run.kprof")["tables"]["findings"]["rows"])["gpu_idle"]
            self.assertTrue(0.2e9 < idle["Time (ns)"] < 1e9, idle)

    def test_without_a_capture_range_the_profilers_calls_are_ignored(self):
        self.assertEqual(len(self.record("", THREE_SPANS)[1]["grids"]), 7)

    def test_an_nvtx_capture_range_has_a_domain_and_says_if_it_never_opens(self):
        _, report = self.record("-c nvtx -p step@* -t cuda", THREE_RANGES)
        self.assertEqual(report["grids"], [5])
        self.assertEqual(set(by("Range", report["rows"]["nvtx_sum"])), {"step", "inner"})
        self.assertEqual(
            self.record(r"-c nvtx -p a\@b", "new:d:device mix:d push:a@b mix:d sync pop")[1]["grids"], [5]
        )
        _, report = self.record("-c nvtx -p step@other", "start " + THREE_RANGES)
        self.assertEqual(report["grids"], [])
        self.assertIn("'other:step' never opened", messages(report)["no_range_matched"])

    def test_a_shutdown_ends_the_program_and_its_children_but_is_no_failure(self):
        wrapper = ["sh", "-c", '"$@"; echo after', "sh"]
        for options, number in [("", signal.SIGTERM), ("--kill sigkill", signal.SIGKILL)]:
            done, report = self.record("-c cudaProfilerApi " + options, THREE_SPANS + FOREVER, wrapper)
            self.assertEqual((done.stdout, report["grids"], report["run"]["signal"]), ("", [5], number))
            self.assertIn("--kill none", done.stderr)

    def test_a_program_that_fails_by_itself_keeps_its_status(self):
        self.record("-c cudaProfilerApi", THREE_SPANS + " exit:143", status=143)

    def test_delay_and_duration_keep_exactly_their_time_and_then_end_the_program(self):
        steps = "new:d:device push:all " + "mix:d sync sleep:50 " * 100
        began = time.monotonic()
        _, report = self.record("--delay 1.5 --duration 0.5", steps + FOREVER)
        self.assertGreater(time.monotonic() - began, 2)
        self.assertEqual(report["run"]["signal"], signal.SIGTERM)
        self.assertGreater(report["grids"][0], 1)
        self.assertEqual(report["grids"], list(range(report["grids"][0], report["grids"][-1] + 1, 4)))
        for table in ("cuda_gpu_trace", "cuda_api_trace"):
            starts = [row["Start (ns)"] for row in report["rows"][table]]
            self.assertTrue(1.5e9 <= min(starts) < max(starts) < 2e9, starts)
        self.assertEqual([row["Total Time (ns)"] for row in report["rows"]["nvtx_sum"]], [0.5e9])

    def test_a_delay_that_outlasts_the_program_is_named(self):
        done, report = self.record("-y 600", THREE_SPANS)
        self.assertEqual(report["grids"], [])
        self.assertIn("from 600 s", done.stderr)

    def test_names_count_up_and_nothing_is_replaced_unasked(self):
        for _ in range(2):
            self.kprof("profile", "--export=sqlite", SCRIPT)
            self.kprof("profile", "-o", "n%n_%%n.nsys-rep", SCRIPT)
        names = {path.name for path in self.folder.glob("*.*")}
        stems = {"report1.kprof", "report2.kprof", "report1.sqlite", "report2.sqlite"}
        self.assertEqual(names, stems | {"n1_%n.kprof", "n2_%n.kprof"})
        (self.folder / "report1.kprof").unlink()
        (self.folder / "report1.sqlite").write_text("earlier")
        for words in (["-o", "report2"], ["-o", "report1", "--stats", "true", "-f", "false"]):
            done = self.kprof("profile", *words, SCRIPT, status=2)
            self.assertEqual(done.stdout, "")
            self.assertIn("-f true", done.stderr)
        self.kprof("profile", "-f", "true", "-o", "report2", "--export", "sqlite", "false", status=1)
        self.assertGreater(len(self.json("report", "report2", "--stats", "cuda_api_sum")["processes"]), 0)
        self.assertIn(b"cuModuleLoadData", (self.folder / "report2.sqlite").read_bytes())

    def test_variables_and_a_command_file(self):
        (self.folder / "options").write_bytes(b"\xef\xbb\xbf--trace=osrt\r\n\r\n-o filed -e A=1,B=2,3\r\n")
        shell = ["sh", "-c", 'echo "$A $B $C"; exec "$0"', SCRIPT]
        done = self.kprof("profile", "--command-file=options", "-t", "cuda", "-e", "C=a b", *shell)
        self.assertEqual(done.stdout.splitlines()[0], "1 2,3 a b")
        settings = self.json("report", "filed.kprof")["trace"]
        self.assertEqual((settings["cuda"], settings["osrt"]), (True, False))

    def test_what_cannot_apply_gets_one_line_and_what_holds_anyway_none(self):
        for options in [
            "-b lbr",
            "--cpuctxsw system-wide",
            "-w false",
            "-x false",
            "--cuda-graph-trace graph",
            "-p a",
        ]:
            lines = self.record(options, THREE_SPANS)[0].stderr.splitlines()
            self.assertEqual(["no effect" in line for line in lines], [True, False], lines)
        quiet = "-s none --cpuctxsw none -w true -x TRUE --cuda-graph-trace node --cudabacktrace none"
        self.assertEqual(self.record(quiet, THREE_SPANS)[0].stderr, "kprof: the trace is in run.kprof.\n")

    def test_a_bad_value_is_refused_before_the_program_runs(self):
        for options in [
            "-t cuda,cudaa",
            "-d soon",
            "-y -1",
            "-c hotkey",
            "-c nvtx",
            "-c nvtx -p @domain",
            "--capture-range-end repeat:0",
            "--capture-range-end repeat-shutdown",
            "--capture-range-end :",
            "--kill 999",
            "--export xml",
            "--cudabacktrace deep",
            "-e NAME",
            "--run-as root",
            "-f",
        ]:
            with self.subTest(options):
                done = self.kprof("profile", *options.split(), SCRIPT, SCRIPT, status=2)
                self.assertEqual((done.stdout, len(done.stderr.splitlines())), ("", 2), done.stderr)
        self.assertEqual(list(self.folder.glob("*.kprof")), [])

    def test_a_program_called_like_a_command_is_still_profiled(self):
        for name in ("profile", "stats", "export"):
            (self.folder / name).symlink_to(SCRIPT)
            self.assertRegex(self.kprof(name, "new:d:device", "mix:d").stdout, "(?s)ran 1 .*Occupancy")
        self.kprof("profile", "-o", "run", "./profile", "new:d:device", "mix:d")
        self.assertIn("mix", self.kprof("stats", "-r", "gpukernsum", "run.nsys-rep").stdout)


if __name__ == "__main__":
    unittest.main()
