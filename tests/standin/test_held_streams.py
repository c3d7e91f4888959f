"""Launches that are queued behind a waiting kernel."""

import unittest
from itertools import pairwise

from standin import StandInTest
from suite.held_streams import HELD, SHORT, START, held, random_held_script
from suite.scripts import Script, outcomes


class HeldStreams(StandInTest):
    def test_every_script(self):
        for api in ("profiling", "range"):
            self.environment["KPROF_COUNTER_API"] = api
            for name, script in HELD.items():
                with self.subTest(f"{name}, {api}"):
                    self.check(script)

    def test_random_programs(self):
        after_a_blocker = []
        for seed in range(30):
            with self.subTest(seed):
                found = outcomes(self.check(random_held_script(seed)))
                after_a_blocker += [then for first, then in pairwise(found) if first == "still_running"]
        self.assertLessEqual({"alone", "window", "gpu_busy"}, set(after_a_blocker))

    def test_memory_may_be_unmapped_while_the_stream_is_held(self):
        steps = f"new:gone:mapping {START} close {held('mix:d free:gone')} mix:d"
        self.check(Script(steps, f"{SHORT} -k mix", outcomes="alone gpu_busy alone"))

    def test_managed_memory_cannot_be_vouched_for(self):
        steps = f"new:m:managed {START} {held('mix:d')}"
        self.check(Script(steps, f"{SHORT} -k mix", outcomes="alone gpu_busy"))

    def test_too_little_room(self):
        self.system(memory=(1 << 30) + (400 << 20))
        steps = f"new:large:device:{90 << 20} {START} {held('mix:d')}"
        self.check(Script(steps, f"{SHORT} -k mix --cache-control none", outcomes="alone gpu_busy"))

    def test_the_last_launch_is_measured_at_exit(self):
        steps = f"{START} clear:go await:go mix:d raise:go exit:0"
        self.assertEqual(outcomes(self.profile([*SHORT.split(), "-k", "mix"], steps)[1]), ["alone"] * 2)

    def test_source_counts(self):
        _, report = self.profile(
            [*SHORT.split(), "-k", "mix", "--section", "source"], f"{START} {held('mix:d')}"
        )
        self.assertEqual(outcomes(report), ["alone"] * 2)
        self.assertGreater(report["launches"][1]["metrics"]["source_samples"]["value"], 0)


if __name__ == "__main__":
    unittest.main()
