"""The counters stay open from one window to the next, and go back to whoever else wants them."""

import os
import unittest

from standin import SCRIPT, StandInTest
from suite.hidden_pointers import PINNED
from suite.openings import EXIT_AFTER_A_PAUSE, MANY, OPENINGS, START
from suite.scripts import BALLAST, BLOCKS, Script, outcomes

APIS = ("profiling", "range")


class KeptCounters(StandInTest):
    def sessions(self, steps, options=""):
        """How often the counters were opened, and how often closed."""
        self.system(logs_sessions=1)
        process, report = self.profile(["--metrics", BLOCKS, *options.split()], steps)
        counted = [launch["metrics"][BLOCKS]["value"] for launch in report["launches"]]
        self.assertEqual(counted, [launch["grid"][0] for launch in report["launches"]])
        return tuple(process.errors.count(f"session {event}") for event in ("begin", "end"))

    def test_windows_share_one_opening(self):
        for api in APIS:
            with self.subTest(api):
                steps = f"{START} mix:d mix:d close mix:d close mix:d mix:d mix:d"
                self.assertEqual(self.sessions(steps, f"--counter-api {api}"), (1, 1))
                self.check(Script(steps, f"--counter-api {api}"))

    def test_they_serve_the_last_window_too(self):
        for end, options in (("stop", ""), ("exit:0", ""), ("", "-c 2")):
            with self.subTest(end=end, options=options):
                self.assertEqual(self.sessions(f"{START} mix:d close mix:d {end}", options), (1, 1))

    def test_a_much_larger_window_opens_them_again(self):
        steps = f"{START} mix:d close {MANY} close mix:d"
        self.assertEqual(self.sessions(steps), (2, 2))

    def test_an_audit_opens_them_for_its_window_too(self):
        self.system(logs_sessions=1)
        for end, options in (("", []), ("stop", []), ("exit:0", []), ("", ["-c", "40"])):
            with self.subTest(end=end, options=options):
                process, report = self.profile(options, f"{START} {BALLAST} {MANY} {end}")
                self.assertEqual(outcomes(report), ["window"] * 40)
                self.assertEqual(process.errors.count("session begin"), 1)

    def test_the_batches_of_a_last_graph_share_one_opening(self):
        steps = f"{START} capture {'mix:d ' * 6} instantiate graph"
        self.assertEqual(self.sessions(steps, "--window 2 -c 6"), (1, 1))

    def test_every_script_that_the_gpu_runs_too(self):
        for api in APIS:
            self.environment["KPROF_COUNTER_API"] = api
            for name, script in OPENINGS.items():
                with self.subTest(f"{name}, {api}"):
                    self.check(script)

    def openings_before_any_replay(self, steps, options="", **system):
        self.system(logs_sessions=1, **system)
        process, report = self.profile(["--metrics", BLOCKS, *options.split()], f"{START} {steps} signal:9")
        self.assertFalse([launch for launch in report["launches"] if launch["method"]])
        return process.errors.count("session begin")

    def test_a_pause_in_a_large_first_window_opens_them(self):
        self.assertEqual(self.openings_before_any_replay(f"{MANY} sync sleep:1200"), 1)

    def test_but_not_in_a_small_one_nor_beside_kernels_that_would_close_them(self):
        self.assertEqual(self.openings_before_any_replay("mix:d mix:d sync sleep:1200"), 0)
        self.assertEqual(self.openings_before_any_replay(f"stir:d {MANY} sync sleep:1200", "-k mix"), 0)
        self.assertEqual(self.openings_before_any_replay(f"new:e:exported mix:e {MANY} sync sleep:1200"), 0)

    def test_the_last_window_is_replayed_before_the_exit_handlers_of_an_early_opening(self):
        self.assertEqual(self.sessions(EXIT_AFTER_A_PAUSE), (1, 1))

    def test_an_early_opening_does_not_wait_for_busy_counters(self):
        steps = f"{MANY} sync sleep:1200"
        self.assertEqual(self.openings_before_any_replay(steps, busy_openings=3), 1)
        self.check(Script(f"{START} {steps}", outcomes="window " * 40))

    def test_an_early_opening_serves_a_full_window_however_long_that_takes(self):
        steps = f"{START} {MANY} {'sync sleep:1000 mix:d ' * 3} {MANY * 3}"
        self.assertEqual(self.sessions(steps), (1, 1))

    def test_an_early_opening_goes_to_another_process_that_asks(self):
        self.system(identity=os.getpid(), logs_sessions=1)
        steps = f"{START} {MANY} {'sleep:1000 mix:d ' * 8} signal:9".split()
        slow = self.start(self.program, "--metrics", BLOCKS, "--log-file", "slow", SCRIPT, *steps)
        self.assertIn("session begin", slow.stderr.readline())
        _, report = self.profile(["--metrics", BLOCKS], f"{START} mix:d")
        # Its window never closes, so nothing else would end its session.
        self.assertEqual((outcomes(report), slow.stderr.readline()), (["alone"], "session end\n"))
        slow.terminate()
        slow.communicate()

    def test_they_close_when_unused(self):
        self.assertEqual(self.sessions(f"{START} mix:d close sleep:4000 signal:9"), (1, 1))

    def test_they_close_at_once_if_nothing_more_is_selected(self):
        self.assertEqual(self.sessions(f"{START} mix:d close signal:9", "-c 1"), (1, 1))
        self.assertEqual(self.sessions(f"{START} mix:d stop signal:9"), (1, 1))

    def test_they_close_before_the_context_ends(self):
        self.assertEqual(self.sessions(f"{START} mix:d close release"), (1, 1))

    def test_they_are_not_kept_beside_other_collectors_or_in_green_contexts(self):
        steps = "mix:d close mix:d"
        for start, options in (
            (START, "--filter-mode per-launch-config"),
            (f"{START} green", ""),
        ):
            with self.subTest(start=start, options=options):
                opened, closed = self.sessions(f"{start} {steps}", options)
                self.assertEqual(opened, closed)
                self.assertGreaterEqual(opened, 2)

    def test_they_close_before_a_kernel_that_is_not_measured_and_may_never_end(self):
        for kind, options in (("device", "-k mix"), ("exported", "")):
            with self.subTest(kind):
                self.system(logs_sessions=1)
                steps = f"{START} new:flag:{kind} mix:d close on:3 await:flag signal:9"
                process, _ = self.profile(["--metrics", BLOCKS, *options.split()], steps)
                self.assertEqual(process.errors.count("session begin"), process.errors.count("session end"))
                self.assertIn("session end", process.errors)

    def test_another_process_gets_its_turn_amid_a_stream_of_windows(self):
        self.system(identity=os.getpid(), logs_sessions=1)
        steps = [START, *["mix:d", "sleep:10"] * 4000]
        busy = self.start(
            self.program, "--metrics", BLOCKS, "--window", "1", "--log-file", "busy", SCRIPT, *steps
        )
        self.assertIn("session begin", busy.stderr.readline())
        _, report = self.profile(["--metrics", BLOCKS], f"{START} mix:d")
        self.assertEqual((outcomes(report), busy.poll()), (["alone"], None))
        busy.terminate()
        busy.communicate()

    def test_a_launch_that_is_audited_by_itself_keeps_its_window(self):
        steps = f"{PINNED} thread:running new:w:device stir:d stale:w:h mix:d:w mix:d:w free:w"
        for api in APIS:
            with self.subTest(api):
                self.check(Script(steps, f"--counter-api {api}", outcomes="window " * 3))

    def test_a_window_that_cannot_be_replayed_still_closes_at_such_a_launch(self):
        steps = f"{PINNED} new:m:managed thread:running new:w:device stir:d sync touch:m stir:d stale:w:h"
        self.check(
            Script(
                f"{steps} mix:d:w mix:d:w stir:d free:w", outcomes="host_thread_active " * 3 + "window " * 2
            )
        )


if __name__ == "__main__":
    unittest.main()
