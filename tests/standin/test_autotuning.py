"""Windows stay whole through what XLA's autotuner does."""

import unittest

from standin import StandInTest
from suite.autotuning import START, TUNING, random_tuning_script, timed
from suite.scripts import Script


class Autotuning(StandInTest):
    def test_every_script(self):
        for name, script in TUNING.items():
            with self.subTest(name):
                self.check(script)

    def test_random_programs(self):
        for seed in range(30):
            with self.subTest(seed):
                self.check(random_tuning_script(seed))

    def test_a_trace_times_the_helpers_as_their_note_says(self):
        process, report = self.profile([], f"{START} {timed()}", ["trace"])
        self.assertEqual(process.returncode, 0)
        self.assertIn("DelayKernel", str(report["tables"]["cuda_gpu_kern_sum"]["rows"]))

    def test_a_driver_that_frees_and_unloads_all_the_same(self):
        self.system(rereads_parameters=0)
        steps = f"new:d:device {'new:f:flag:16 mix:d free:f jit:d ' * 3}"
        self.check(Script(steps, outcomes="alone " * 6))


if __name__ == "__main__":
    unittest.main()
