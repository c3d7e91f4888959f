"""Replay never changes a program in silence, however its kernels come by memory outside the GPU."""

import unittest

from standin import StandInTest
from suite.hidden_pointers import ASLEEP, BUSY, MANAGED, PINNED
from suite.scripts import BALLAST, Script, outcomes
from support import messages

GIB = 1 << 30


class HiddenPointers(StandInTest):
    def test_while_other_threads_sleep(self):
        for name, script in ASLEEP.items():
            with self.subTest(name):
                self.check(script)

    def test_while_other_threads_run(self):
        for name, script in BUSY.items():
            with self.subTest(name):
                self.check(script)

    def test_the_way_out_measures_what_was_owned_up_to(self):
        steps = BUSY["writing_pinned_is_owned_up_to"].steps
        self.assertIn("--replay-mode application", self.profile([], steps)[0].errors)
        self.check(Script(steps, "--replay-mode application", outcomes="application"))

    def test_a_refusal_does_not_end_the_window(self):
        report = self.check(
            Script(f"{PINNED} thread:running {'mix:d mix:h ' * 5}", reasons={"host_thread_active"})
        )
        self.assertEqual(outcomes(report), ["window", "host_thread_active"] * 5)

    def test_a_long_kernel_beside_pinned_memory_is_measured(self):
        self.check(Script(f"{PINNED} linger:d sync", "--wait-limit 0.1", outcomes="alone"))

    def test_asynchronous_io_counts_as_a_running_thread(self):
        report = self.check(Script(f"aio {PINNED} mix:h", outcomes="host_thread_active"))
        self.assertIn("Linux AIO", messages(report)["host_thread_active"])

    def test_memory_shared_with_another_process(self):
        self.check(Script("new:d:device new:x:exported mix:d mix:x", outcomes="alone shared_with_others"))
        _, report = self.profile([], "new:x:exported mix:x@encoded")
        self.assertEqual(list(messages(report)), ["memory_in_doubt"])

    def test_which_leaves_pinned_memory_as_safe_as_it_was(self):
        start = f"{PINNED} new:x:exported"
        self.check(Script(f"{start} set:h@encoded:0", outcomes="not_replayable"))
        self.check(Script(f"{start} {BALLAST} mix:h@encoded:d", outcomes="not_replayable"))

    def test_a_change_that_no_audit_explains_is_a_warning(self):
        stalling = "capture mix:h@encoded:d branch await:f trunk set:f:1 join instantiate graph"
        for steps in (
            "thread:running say:h@encoded:d",
            "thread:writing:h say:d",
            f"thread:running {stalling}",
        ):
            with self.subTest(steps):
                process, report = self.profile(["--wait-limit", "0.5"], f"{PINNED} new:f:device {steps}")
                self.assertEqual(process.returncode, 0)
                self.assertIn("memory_in_doubt", messages(report))

    def test_a_thread_that_is_ending_the_process_counts_as_asleep(self):
        for ending, status in (("_exit:0", 0), ("signal:15", -15)):
            process, report = self.profile([], f"{PINNED} {BALLAST} mix:h@encoded:d {ending}")
            self.assertEqual((process.returncode, list(messages(report))), (status, ["not_replayable"]))


class LittleRoom(StandInTest):
    """kprof leaves 1 GiB of the GPU alone."""

    def setUp(self):
        super().setUp()
        self.system(memory=GIB + 4_000_000)

    def test_pinned_memory_that_cannot_be_saved(self):
        steps = f"{PINNED} {BALLAST} mix:h@encoded:d"
        self.check(Script(steps, "--snapshot-budget 1K", changes=True))
        self.check(Script(steps, outcomes="not_replayable"))

    def test_managed_memory_that_cannot_be_saved(self):
        steps = f"{MANAGED} new:large:managed:9000000 mix:d mix:h:d mix:large@encoded:d"
        self.check(Script(steps, "--snapshot-budget 1K", outcomes="alone alone wrote_outside_snapshot"))
        self.check(Script(steps, outcomes="alone alone alone"))


class OtherSystems(StandInTest):
    def test_no_kernel_runs_while_the_host_may_use_managed_memory(self):
        self.system(concurrent_managed_access=0)
        self.check(Script(f"{MANAGED} mix:d mix:d compute:h:2600", outcomes="alone alone"))
        self.check(Script("new:d:device mix:d sync new:h:managed compute:h:2600", outcomes="alone"))
        self.check(Script("new:d:device new:h:attached mix:d", outcomes="not_replayable"))

    def test_nor_in_application_replay(self):
        self.system(concurrent_managed_access=0)
        options = "--replay-mode application --wait-limit 0.1 --metrics sm__ctas_launched.sum".split()
        process, report = self.profile(options, f"{MANAGED} linger:d compute:h:600")
        self.assertEqual((process.returncode, outcomes(report)), (0, ["application_range"]))
        self.assertIsNone(report["devices"][0]["sm_clock_hz"])

    def test_a_gpu_that_uses_pageable_memory_in_place(self):
        self.system(pageable_access=1, host_page_tables=1)
        start = "new:d:device new:h:pageable"
        self.check(Script(f"{start} mix:d mix:h:d", outcomes="alone pageable_memory"))
        self.check(
            Script(f"{start} mix:d:h@stored touch:h close mix:d:h@stored", outcomes="pageable_memory " * 2)
        )
        self.check(Script(f"{start} mix:h@stored:d", changes=True))
        self.assertIn("pageable_unwatched", messages(self.profile([], f"{start} say:h@stored:d")[1]))

    def test_a_gpu_that_migrates_pageable_memory(self):
        self.system(pageable_access=1)
        self.assertEqual(list(messages(self.check(Script("new:d:device mix:d")))), ["pageable_unwatched"])

    def test_a_gpu_whose_counters_cannot_tell(self):
        self.system(integrated=1)
        self.check(Script(f"{PINNED} {BALLAST} mix:h@encoded:d", outcomes="alone"))
        self.check(Script(f"{PINNED} thread:running mix:h@encoded:d", outcomes="host_thread_active"))

    def test_preemption_is_not_taken_for_a_use_of_host_memory(self):
        self.system(processes=2)
        report = self.check(Script(f"{PINNED} thread:running linger:d", outcomes="alone"))
        self.assertEqual(messages(report), {})
        report = self.check(Script(f"{PINNED} thread:writing:h linger:d", outcomes="alone"))
        self.assertEqual(list(messages(report)), ["memory_in_doubt"])

    def test_other_processes_on_the_gpu(self):
        def codes(metric):
            return list(messages(self.profile(["--metrics", metric], "new:d:device mix:d")[1]))

        self.assertEqual(codes("dram__bytes_read.sum"), [])
        self.system(processes=2)
        self.assertEqual(codes("dram__bytes_read.sum"), ["gpu_shared"])
        self.assertEqual(codes("sm__ctas_launched.sum"), [])


if __name__ == "__main__":
    unittest.main()
