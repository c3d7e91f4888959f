"""What is benchmarked beside the baseline. docs/testing.md derives the targets."""

import sys
from dataclasses import dataclass
from pathlib import Path

WORKLOADS = Path(__file__).resolve().parent.parent / "workloads"
TRANSFORMER = (sys.executable, str(WORKLOADS / "transformer_step.py"))
# A command that starts with this is one of the built programs.
LAUNCH_LOOP = "libexec/kprof/launch_loop"

BASIC = tuple((WORKLOADS / "basic-metrics.txt").read_text().split())
ONE_PASS = (
    "gpu__time_duration.sum",
    "sm__warps_active.avg.pct_of_peak_sustained_active",
    "smsp__inst_executed.sum",
    "dram__bytes_read.sum",
    "lts__t_sectors.sum",
)


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    command: tuple[str, ...]  # starts and stops the profiler itself, and prints "step_seconds S"
    metrics: tuple[str, ...]
    speedup: float | None = None  # the least ratio of the baseline's time to kprof's
    timed: str = "step_seconds"  # or "process_seconds"
    full_set: bool = False  # also every other counter of --set full
    baseline_launches: int | None = None  # the baseline measures only so many, and its time is scaled
    # Over all its launches, the median one hardly depends on what the caches held before it.
    steady_median: bool = False


ROWS = (
    Row(
        "transformer", "Transformer training step, basic metrics", TRANSFORMER, BASIC, 15, steady_median=True
    ),
    Row(
        "short-step",
        "The same with two layers",
        (*TRANSFORMER, "1", "0", "2"),
        BASIC,
        12,
        baseline_launches=20,
    ),
    Row(
        "full",
        "The same, the counters of --set full",
        TRANSFORMER,
        BASIC,
        4,
        full_set=True,
        baseline_launches=20,
    ),
    Row("one-pass", "The same, one pass", TRANSFORMER, ONE_PASS),
    Row(
        "small",
        "A small program with 4 launches, whole process",
        (LAUNCH_LOOP, "4"),
        BASIC,
        timed="process_seconds",
    ),
    Row(
        "downloads",
        "200 launches, each with a synchronise and a download",
        (LAUNCH_LOOP, "200", "download"),
        BASIC,
        1.1,
        baseline_launches=20,
    ),
)
