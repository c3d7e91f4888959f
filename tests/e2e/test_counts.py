"""Recorded counters against arithmetic, and against ncu's for the same program."""

import gzip
import unittest

from benchmark import counters, launches
from suite import known
from support import RECORDINGS, KprofTest


class Counts(KprofTest):
    def test_known_kernels_equal_arithmetic(self):
        self.assertEqual(known.kernel_problems(self.json("report", self.recorded("known"))["launches"]), [])

    def test_cublas_makes_2mnk_operations(self):
        recorded = self.json("report", self.recorded("products"))["launches"]
        self.assertEqual(known.product_problems(recorded, ("tensor_fp16", "tensor_bf16", "tensor_tf32")), [])

    def test_the_twins_agree_with_ncu(self):
        report = self.json("report", self.recorded("twins"), "--page", "raw")
        results = counters.compare(
            counters.names_in(report),
            launches.from_kprof_report(report, name="function"),
            launches.from_ncu_csv(gzip.decompress((RECORDINGS / "ncu/twins.csv.gz").read_bytes()).decode()),
        )
        self.assertGreater(len(results), 7000)
        failing = [result for result in results if not result.holds()]
        self.assertEqual([result for result in failing if counters.is_deterministic(result.counter)], [])
        # These are single runs, so a few values that depend on timing differ by chance.
        self.assertLess(len(failing), len(results) / 100, failing)
        for result in results:
            if "throughput" in result.counter:
                self.assertLess(abs(result.difference("points")), 6, result)


unittest.main()
