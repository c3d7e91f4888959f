"""How far kprof's values lie from the baseline's, launch by launch, and how far they may."""

import math
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from benchmark.launches import Baseline, BenchmarkError, Launch

COUNT_PERCENT = 1.0
OCCUPANCY_POINTS = 2.0

# Not L1's sectors: each is a sum of hits and misses, which the baseline may count in different passes.
COUNT = re.compile(r".*(_inst_executed|__sass_|__ops_path_|_launched|l1tex__t_requests_)\w*\.sum")
# A kernel that waits at an asynchronous barrier runs these until the data arrives.
WAITING = re.compile("branch|_op_control|_op_misc")
OCCUPANCY = "sm__warps_active.avg.pct_of_peak_sustained_active"

Pair = tuple[Launch, Launch]  # kprof's, the baseline's


@dataclass(frozen=True)
class Agreement:
    metric: str
    unit: str  # of the differences: "%" of the baseline's value, or "points"
    median: float
    percentile_95: float
    worst: float
    worst_launch: int
    bias: float  # the median with signs; positive if kprof reads higher
    missing: int  # launches for which only one tool, or neither, has a value

    def limit(self, steady_median: bool) -> tuple[str, float] | None:
        """Which statistic is judged, and its limit. None where the two do not measure the same thing.

        kprof flushes the caches, and the baseline leaves its own writes in them. That leaves alone the
        counts that follow from the program and, on the whole, occupancy. It decides the figures of L2 and
        DRAM, and its write-backs stretch every time and so every rate.
        """
        if COUNT.fullmatch(self.metric) and not WAITING.search(self.metric):
            return "worst", COUNT_PERCENT
        if steady_median and self.metric == OCCUPANCY:
            return "median", OCCUPANCY_POINTS
        return None

    def holds(self, steady_median: bool) -> bool:
        """Even a metric with no limit must have its values."""
        limit = self.limit(steady_median)
        return self.missing == 0 and (limit is None or getattr(self, limit[0]) <= limit[1])


def pair_up(ours: Sequence[Launch], baseline: Baseline) -> list[Pair]:
    """The launches that both measured. Both must have seen the same kernels in the same order."""
    if len(ours) != len(baseline.launches):
        raise BenchmarkError(f"kprof lists {len(ours)} launches, and the baseline {len(baseline.launches)}")
    pairs = list(zip(ours, baseline.launches, strict=True))
    for index, (a, b) in enumerate(pairs):
        if a.kernel != b.kernel:
            raise BenchmarkError(f"launch {index} is {a.kernel} for kprof, but {b.kernel} for the baseline")
    return pairs[: baseline.measured]


def difference(ours: float, theirs: float, unit: str) -> float:
    if unit == "points" or ours == theirs:
        return ours - theirs
    return 100 * (ours - theirs) / theirs if theirs else math.inf


def compare(metric: str, pairs: Sequence[Pair]) -> Agreement:
    unit = "points" if ".pct" in metric else "%"
    signed = {
        index: difference(a.values[metric], b.values[metric], unit)
        for index, (a, b) in enumerate(pairs)
        if metric in a.values and metric in b.values
    }
    missing = len(pairs) - len(signed)
    if not signed:
        return Agreement(metric, unit, math.nan, math.nan, math.nan, 0, math.nan, missing)
    sizes = sorted(abs(difference) for difference in signed.values())
    return Agreement(
        metric=metric,
        unit=unit,
        median=statistics.median(sizes),
        percentile_95=sizes[math.ceil(len(sizes) * 95 / 100) - 1],
        worst=sizes[-1],
        worst_launch=max(signed, key=lambda index: abs(signed[index])),
        bias=statistics.median(signed.values()),
        missing=missing,
    )
