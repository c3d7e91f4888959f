"""What is benchmarked beside ncu."""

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
# These kernels' writes mostly stay in L2, so what reaches DRAM during one is chance.
NOISY = ("dram__bytes_write.sum",)
# In one pass ncu counts more L2 sectors than it does in several, so the row "full" judges them instead.
NOISY_IN_ONE_PASS = ("lts__t_sectors.sum",)
# At 2 us, ncu differs from itself by more than the limits, and its own traffic sets the hit rate.
NOISY_AT_2_US = (
    *NOISY,
    "gpu__time_duration.sum",
    "gpc__cycles_elapsed.max",
    "sm__cycles_active.avg",
    "sm__warps_active.avg.pct_of_peak_sustained_active",
    "lts__t_sector_hit_rate.pct",
)
# ncu's write-backs stretch a kernel that saturates DRAM, so L2's counts are judged in place of their rate.
L2_RATE = "lts__throughput.avg.pct_of_peak_sustained_elapsed"
L2_COUNTS = ("lts__ltcfabric2ltc_cycles_active.sum", "lts__t_tag_requests.sum")


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    command: tuple[str, ...]  # starts and stops the profiler itself, and prints "step_seconds S"
    metrics: tuple[str, ...]  # held to a tolerance, but for those in `unjudged`
    speedup: float | None  # the least ratio of ncu's time to kprof's
    timed: str = "step_seconds"  # or "process_seconds"
    full_set: bool = False  # also every other counter of --set full, of which the exact ones are judged
    ncu_launches: int | None = None
    unjudged: tuple[str, ...] = NOISY


ROWS = (
    Row("transformer", "Transformer training step, basic metrics", TRANSFORMER, BASIC, 20),
    Row(
        "full",
        "The same, the counters of --set full",
        TRANSFORMER,
        (*BASIC, "lts__t_bytes.sum"),
        15,
        full_set=True,
        ncu_launches=60,
    ),
    Row("one-pass", "The same, one pass", TRANSFORMER, ONE_PASS, 5, unjudged=NOISY_IN_ONE_PASS),
    Row(
        "small",
        "A small program with 4 launches, whole process",
        (LAUNCH_LOOP, "4"),
        BASIC,
        2.5,
        "process_seconds",
        unjudged=NOISY_AT_2_US,
    ),
    Row(
        "downloads",
        "200 launches, each with a synchronise and a download",
        (LAUNCH_LOOP, "200", "download"),
        BASIC,
        15,
        unjudged=NOISY_AT_2_US,
    ),
    Row(
        "reads",
        "20 launches that read 32 MiB each, for their values",
        (LAUNCH_LOOP, "20", "read", "download"),
        (*BASIC, *L2_COUNTS),
        None,
        unjudged=(*NOISY, L2_RATE),
    ),
)
