"""Reads kprof's results and the baseline's into one form."""

import csv
import math
from dataclasses import dataclass
from typing import Any


class BenchmarkError(Exception):
    """A run that cannot be judged; the message says why."""


@dataclass(frozen=True)
class Launch:
    kernel: str  # mangled
    values: dict[str, float]  # absent metrics are left out


@dataclass(frozen=True)
class Baseline:
    metrics: list[str]
    launches: list[Launch]
    seconds: list[float]  # from each launch to the next
    passes: int
    measured: int  # the launches after so many ran once, and have no values

    def quickest_seconds(self) -> float:
        return min(self.seconds[: self.measured])

    def seconds_to_add(self) -> float:
        """The least that measuring the other launches would have added, with no set-up counted again."""
        return sum(self.quickest_seconds() - seconds for seconds in self.seconds[self.measured :])


def from_baseline_csv(text: str) -> Baseline:
    table = csv.DictReader(text.splitlines(), restval="nan")
    rows = list(table)
    metrics = [name for name in table.fieldnames or () if "__" in name]
    passes = [int(row["passes"]) for row in rows if row["passes"] != "0"]
    if not passes:
        raise BenchmarkError("the baseline measured no launch")
    launches = [
        Launch(row["kernel"], {name: value for name in metrics if math.isfinite(value := float(row[name]))})
        for row in rows
    ]
    return Baseline(metrics, launches, [float(row["seconds"]) for row in rows], passes[0], len(passes))


def from_kprof_report(report: dict[str, Any]) -> list[Launch]:
    return [
        Launch(
            kernel=launch["kernel"]["mangled"],
            values={
                name: metric["value"]
                for name, metric in launch["metrics"].items()
                if isinstance(metric["value"], int | float)
            },
        )
        for launch in report["launches"]
    ]
