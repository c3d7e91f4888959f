"""Judges each raw counter of each kernel by the medians of both tools' runs."""

import fnmatch
import math
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from benchmark import agreement, explanations
from benchmark.launches import BenchmarkError, Launch

# Counts that follow from the program alone, whatever the timing.
DETERMINISTIC = (
    "*_inst_executed*.sum",
    "*__sass_*.sum",
    "*.peak_sustained",
    "l1tex__t_requests_*.sum",
    "l1tex__t_sectors_*_op_??.sum",
    "l1tex__t_sectors_*_op_atom.sum",
    "l1tex__t_sectors_*_op_red.sum",
    "sm__ops_path_*.sum",
    "*_launched.sum",
    "launch__*",
)
# Counts of a program that polls, as cuBLAS and cuDNN do at asynchronous barriers, include its turns.
POLLING = ("*_op_branch.sum", "*_op_control_pred_on.sum", "*_op_misc_pred_on.sum")
NCU_ROUNDING = 0.005


def is_counter(name: str) -> bool:
    return "__" in name and not name.startswith(("kprof__", "device__")) and not name.endswith("_id")


def names_in(report: dict[str, Any]) -> list[str]:
    """Of kprof's JSON. Those without a value too, so that they count as missing."""
    return sorted({name for s in report["sections"] for name in s["metrics"] if is_counter(name)})


def is_deterministic(name: str) -> bool:
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in DETERMINISTIC)


def counts_polling(name: str) -> bool:
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in POLLING)


@dataclass(frozen=True)
class Result:
    counter: str
    kernel: str
    ours: list[float]  # one value for each run that has one
    theirs: list[float]
    explanation: str | None = None  # of a difference beyond the limit

    def limit(self) -> float:
        if is_deterministic(self.counter):
            return agreement.INSTRUCTIONS_PERCENT
        return agreement.MEDIAN_PERCENT

    def difference(self, unit: str) -> float:
        if not self.ours or not self.theirs:
            return math.nan
        return agreement.difference(statistics.median(self.ours), statistics.median(self.theirs), unit)

    def agrees(self) -> bool:
        near = agreement.MEDIAN_POINTS if "pct" in self.counter else NCU_ROUNDING
        return abs(self.difference("points")) <= near or abs(self.difference("%")) <= self.limit()

    def holds(self) -> bool:
        return self.agrees() or self.explanation is not None

    def is_chance(self) -> bool:
        spread = sum(max(runs) - min(runs) for runs in (self.ours, self.theirs))
        return not is_deterministic(self.counter) and abs(self.difference("points")) <= spread


def _explained(results: Sequence[Result]) -> list[Result]:
    """The results are those of one kernel."""
    whole = [result for result in results if result.ours and result.theirs]
    ours = {result.counter: statistics.median(result.ours) for result in whole}
    theirs = {result.counter: statistics.median(result.theirs) for result in whole}

    def reason(result: Result) -> str | None:
        if result.counter not in ours or result.agrees():
            return None
        known = explanations.explain(result.counter, result.kernel, ours, theirs)
        return known or (explanations.CHANCE if result.is_chance() else None)

    return [replace(result, explanation=reason(result)) for result in results]


def _by_kernel(launches: Sequence[Launch]) -> dict[str, list[Launch]]:
    kernels = defaultdict(list)
    for launch in launches:
        kernels[re.sub(r"^void |\(.*", "", launch.kernel)].append(launch)
    return kernels


def compare(names: Sequence[str], ours: Sequence[Launch], theirs: Sequence[Launch]) -> list[Result]:
    """The launches are those of all runs. A run launches each kernel once."""
    our_kernels, their_kernels = _by_kernel(ours), _by_kernel(theirs)
    if not names:
        raise BenchmarkError("kprof lists no raw counter")
    if not our_kernels or our_kernels.keys() != their_kernels.keys():
        raise BenchmarkError(f"kprof lists {sorted(our_kernels)} where ncu lists {sorted(their_kernels)}")

    def values(launches: list[Launch], name: str) -> list[float]:
        found = [launch.values[name] for launch in launches if name in launch.values]
        # A value that one run lacks is a fault, which the median must not hide.
        return found if len(found) == len(launches) else []

    return [
        result
        for kernel, launches in our_kernels.items()
        for result in _explained(
            [
                Result(name, kernel, values(launches, name), values(their_kernels[kernel], name))
                for name in names
            ]
        )
    ]


def _runs(values: list[float]) -> str:
    return f"{statistics.median(values):.6g} ({min(values):.6g} to {max(values):.6g})" if values else "none"


def describe(results: Sequence[Result]) -> list[str]:
    first = [result for result in results if result.counter == results[0].counter]
    lines = [f"{len(results) // len(first)} counters of {len(first)} kernels"]
    for (ours, theirs), count in Counter((len(r.ours), len(r.theirs)) for r in first).items():
        lines.append(f"  {count} kernels: runs of kprof {ours}, of ncu {theirs}")
    for title, limit in (
        ("Deterministic counts within 1%", agreement.INSTRUCTIONS_PERCENT),
        ("Others within 5% or 2 points", agreement.MEDIAN_PERCENT),
    ):
        group = [result for result in results if result.limit() == limit]
        lines.append(f"{title}: {sum(result.agrees() for result in group)} of {len(group)}")
    differing = defaultdict(list)
    for r in results:
        if not r.agrees():
            differing[r.explanation or "UNEXPLAINED"].append(
                f"  {r.counter} {r.kernel}: kprof {_runs(r.ours)}, ncu {_runs(r.theirs)}"
            )
    for reason, rows in differing.items():
        lines += [f"{len(rows)} differ: {reason}", *sorted(rows)]
    return lines
