"""The known reasons for which a counter of the twins differs from ncu's. docs/accuracy.md has the evidence.

Each is bounded, so that a larger difference still fails, but for the carve-out, which has only a direction.
"""

from collections.abc import Mapping

from benchmark.agreement import MEDIAN_PERCENT, MEDIAN_POINTS

Medians = Mapping[str, float]  # of one kernel under one tool, for the counters that both have

SECTOR_BYTES = 32
BACKGROUND_BYTES = 64 << 10
NCU_WRITE_BACK_BYTES = 3_500_000
NCU_IDLE_NS = 6000
SAME_WORK_SHARE = 0.02
FLUSH_POINTS = 5
SPILL_HIT_POINTS = 1
DIVISOR_SHARE = 0.1  # the medians of a rate and of its count may come from different runs

CARVE_OUT = "ncu counts blocks against the launch's carve-out, kprof against all shared memory"
WRITE_BACKS = "under ncu, up to 3.5 MB more is written back to DRAM"
BACKGROUND = "under 64 KiB of traffic that is not the kernel's"
IDLE_TIME = "in several passes, ncu times up to 6 us more for the same active cycles"
FLUSH = "the tools flush L2 differently"
LOCAL_LAYOUT = "the spills nearly fill L1, so their misses depend on local memory's layout"
CHANCE = "less than the runs differ among themselves"

_DURATION = "gpu__time_duration.sum"
_BUSY_CYCLES = "sm__cycles_active.max"
_L2_READ_HITS = "lts__t_sector_op_read_hit_rate.pct"
_LOCAL_LOADS = "l1tex__t_sectors_pipe_lsu_mem_local_op_ld"
_BEHIND_L1 = ("dram__bytes", "l1tex__m_xbar2l1tex_read_bytes", "lts__t_sectors_op_read")
_COUNTS_OF_RATIOS = {
    "lts__t_sector_op_read_hit_rate": "lts__t_sectors_op_read",
    "lts__t_sector_op_write_hit_rate": "lts__t_sectors_op_write",
}


def _apart(a: float, b: float) -> float:
    return abs(a - b) / max(a, b) if a != b else 0


def _follows_its_count(rate: str, count: str, ours: Medians, theirs: Medians) -> bool:
    """Whether the rates differ mainly by their counts, and little by the time or peak that divides them."""
    divisors = _apart(ours[rate] * theirs[count], theirs[rate] * ours[count])
    return divisors <= min(_apart(ours[count], theirs[count]), DIVISOR_SHARE)


def _of_traffic(counter: str, base: str, ours: Medians, theirs: Medians) -> str | None:
    count = f"{_COUNTS_OF_RATIOS.get(base, base)}.sum"
    if not count.startswith(("dram__bytes", "lts__t_sectors_op_")) or count not in ours:
        return None
    size = 1 if "bytes" in count else SECTOR_BYTES
    if base in _COUNTS_OF_RATIOS:
        mostly_background = size * max(ours[count], theirs[count]) <= 2 * BACKGROUND_BYTES
        return BACKGROUND if mostly_background else None
    if not _follows_its_count(counter, count, ours, theirs):
        return None
    excess = size * (theirs[count] - ours[count])
    if abs(excess) <= BACKGROUND_BYTES:
        return BACKGROUND
    if base in ("dram__bytes", "dram__bytes_write") and 0 < excess <= NCU_WRITE_BACK_BYTES:
        return WRITE_BACKS
    return None


def _local_hits_are_close(ours: Medians, theirs: Medians) -> bool:
    hits, loads = f"{_LOCAL_LOADS}_lookup_hit.sum", f"{_LOCAL_LOADS}.sum"
    if hits not in ours or loads not in ours:
        return False
    return 100 * abs(ours[hits] - theirs[hits]) <= SPILL_HIT_POINTS * ours[loads]


def _follows_idle_time(counter: str, ours: Medians, theirs: Medians) -> bool:
    """Whether ncu's launch is longer for the same work, and the counter agrees once that is allowed for."""
    if _DURATION not in ours or _BUSY_CYCLES not in ours:
        return False
    longer = 0 < theirs[_DURATION] - ours[_DURATION] <= NCU_IDLE_NS
    if not longer or _apart(ours[_BUSY_CYCLES], theirs[_BUSY_CYCLES]) > SAME_WORK_SHARE:
        return False
    stretch = theirs[_DURATION] / ours[_DURATION]
    if counter in (_DURATION, "gpc__cycles_elapsed.max"):
        expected = ours[counter] * stretch
    elif counter.endswith((".per_second", ".pct_of_peak_sustained_elapsed")):
        expected = ours[counter] / stretch
    else:
        return False
    if ".pct" in counter and abs(expected - theirs[counter]) <= MEDIAN_POINTS:
        return True
    return 100 * _apart(expected, theirs[counter]) <= MEDIAN_PERCENT


def _read_hits_agree(ours: Medians, theirs: Medians) -> bool:
    return _L2_READ_HITS in ours and abs(ours[_L2_READ_HITS] - theirs[_L2_READ_HITS]) <= MEDIAN_POINTS


def explain(counter: str, kernel: str, ours: Medians, theirs: Medians) -> str | None:
    base = counter.partition(".")[0]
    if base == "launch__occupancy_limit_shared_mem":
        return CARVE_OUT if ours[counter] > theirs[counter] else None
    if reason := _of_traffic(counter, base, ours, theirs):
        return reason
    if kernel == "spills_faulty" and base.startswith(_BEHIND_L1) and _local_hits_are_close(ours, theirs):
        return LOCAL_LAYOUT
    if base == "lts__t_sector_hit_rate" and _read_hits_agree(ours, theirs):
        return FLUSH if 0 < ours[counter] - theirs[counter] <= FLUSH_POINTS else None
    return IDLE_TIME if _follows_idle_time(counter, ours, theirs) else None
