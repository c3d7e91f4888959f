"""The judging of tools/compare-counters, on made-up runs of one kernel. Needs no GPU."""

import unittest

from benchmark import counters, explanations
from benchmark.launches import Launch

WRITTEN = "dram__bytes_write.sum"
WRITE_RATE = f"{WRITTEN}.per_second"
L2_WRITES = "lts__t_sectors_op_write.sum"
L2_WRITE_HITS = "lts__t_sector_op_write_hit_rate.pct"
L2_HITS = "lts__t_sector_hit_rate.pct"
L2_READ_HITS = "lts__t_sector_op_read_hit_rate.pct"
L2_THROUGHPUT = "lts__throughput.avg.pct_of_peak_sustained_elapsed"
LOCAL_LOADS = "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum"
LOCAL_HITS = "l1tex__t_sectors_pipe_lsu_mem_local_op_ld_lookup_hit.sum"
FILLS = "l1tex__m_xbar2l1tex_read_bytes.sum"
INSTRUCTIONS = "smsp__inst_executed.sum"
DURATION = "gpu__time_duration.sum"
BUSY_CYCLES = "sm__cycles_active.max"
AGREES, FAILS = "agrees", "fails"


def verdict(values, kernel="k"):
    """For the first counter. Each has kprof's and ncu's value, or a list of them with one for each run."""

    def runs(tool):
        lists = {
            name: both[tool] if isinstance(both[tool], list) else [both[tool]]
            for name, both in values.items()
        }
        return [
            Launch(
                kernel,
                (1, 1, 1),
                (32, 1, 1),
                {n: v for n, v in zip(lists, run, strict=True) if v is not None},
            )
            for run in zip(*lists.values(), strict=True)
        ]

    result = counters.compare(list(values), runs(0), runs(1))[0]
    return AGREES if result.agrees() else result.explanation if result.holds() else FAILS


class Counters(unittest.TestCase):
    def expect(self, *cases):
        for expected, *arguments in cases:
            with self.subTest(arguments):
                self.assertEqual(verdict(*arguments), expected)

    def test_limits(self):
        self.expect(
            (AGREES, {INSTRUCTIONS: (101, 100)}),
            (FAILS, {INSTRUCTIONS: (102, 100)}),
            (AGREES, {"t__x.sum": ([0, 105, 105], [100] * 3)}),
            (FAILS, {"t__x.sum": (106, 100)}),
            (AGREES, {"t__x.pct": (3, 1)}),
            (AGREES, {"t__x.ratio": (0.0176, 0.02)}),
            (FAILS, {"t__x.ratio": (0.014, 0.02)}),
        )

    def test_a_value_that_one_run_lacks_fails(self):
        self.expect((FAILS, {WRITTEN: ([100, None, 100], [100] * 3)}))

    def test_chance_excuses_no_bias_and_no_deterministic_count(self):
        self.expect(
            (explanations.CHANCE, {"t__x.sum": ([99, 110, 111], [100] * 3)}),
            (FAILS, {"t__x.sum": ([109, 110, 111], [99, 100, 101])}),
            (FAILS, {INSTRUCTIONS: ([99, 110, 111], [100] * 3)}),
        )

    def test_traffic_is_excused_within_bounds(self):
        self.expect(
            (explanations.BACKGROUND, {WRITTEN: (0, 7000)}),
            (explanations.WRITE_BACKS, {WRITTEN: (1e6, 4e6)}),
            (FAILS, {WRITTEN: (4e6, 1e6)}),
            (FAILS, {WRITTEN: (1e6, 5e6)}),
            (FAILS, {"dram__bytes_read.sum": (1e6, 4e6)}),
            (explanations.WRITE_BACKS, {WRITE_RATE: (1e9, 4e9), WRITTEN: (1e6, 4e6)}),
            (FAILS, {WRITE_RATE: (2e9, 4e9), WRITTEN: (1e6, 4e6)}),
            (FAILS, {WRITE_RATE: (2e9, 4e9), WRITTEN: (4e6, 4e6)}),
            (explanations.BACKGROUND, {L2_WRITE_HITS: (100, 90), L2_WRITES: (3000, 2000)}),
            (FAILS, {L2_WRITE_HITS: (100, 90), L2_WRITES: (30000, 30000)}),
        )

    def test_idle_time_excuses_only_what_divides_by_it(self):
        idle = {DURATION: (77000, 82000), BUSY_CYCLES: (135000, 136000)}
        self.expect(
            (explanations.IDLE_TIME, idle),
            (explanations.IDLE_TIME, {"t__x.sum.per_second": (110, 100)} | idle),
            (explanations.IDLE_TIME, {L2_THROUGHPUT: (25.4, 22.4)} | idle),
            (FAILS, {"t__x.sum.per_second": (115, 100)} | idle),
            (FAILS, {"t__x.sum.per_second": (94, 100)} | idle),
            (FAILS, {"t__x.sum": (106, 100)} | idle),
            (FAILS, idle | {BUSY_CYCLES: (135000, 143000)}),
            (FAILS, idle | {DURATION: (77000, 84000)}),
            (FAILS, idle | {DURATION: (82000, 77000)}),
        )

    def test_the_other_reasons_are_bounded(self):
        spills = {FILLS: (32e6, 14e6), LOCAL_LOADS: (1000, 1000), LOCAL_HITS: (991, 996)}
        self.expect(
            (explanations.CARVE_OUT, {"launch__occupancy_limit_shared_mem": (228, 32)}),
            (FAILS, {"launch__occupancy_limit_shared_mem": (16, 32)}),
            (explanations.FLUSH, {L2_HITS: (37, 33), L2_READ_HITS: (34, 33)}),
            (FAILS, {L2_HITS: (37, 33), L2_READ_HITS: (37, 33)}),
            (FAILS, {L2_HITS: (39, 33), L2_READ_HITS: (34, 33)}),
            (FAILS, {L2_HITS: (29, 33), L2_READ_HITS: (34, 33)}),
            (FAILS, {L2_THROUGHPUT: (52, 48)}),
            (explanations.LOCAL_LAYOUT, spills, "spills_faulty"),
            (FAILS, spills | {LOCAL_HITS: (980, 996)}, "spills_faulty"),
            (FAILS, spills),
        )
