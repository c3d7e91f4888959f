"""The known reasons for which a counter of the twins differs from ncu's. docs/accuracy.md has the evidence.

Each is bounded, so that a larger difference still fails, but for the carve-out, which has only a direction.
"""

from collections.abc import Mapping

Medians = Mapping[str, float]  # of one kernel under one tool, for the counters that both have

SECTOR_BYTES = 32
BACKGROUND_BYTES = 64 << 10
NCU_WRITE_BACK_BYTES = 3_500_000
FLUSH_POINTS = 5
SPILL_HIT_POINTS = 1
DIVISOR_SHARE = 0.1  # the medians of a rate and of its count may come from different runs

CARVE_OUT = "ncu counts blocks against the launch's carve-out, kprof against all shared memory"
WRITE_BACKS = "under ncu, up to 3.5 MB more is written back to DRAM"
BACKGROUND = "under 64 KiB of traffic that is not the kernel's"
FLUSH = "the tools flush L2 differently"
LOCAL_LAYOUT = "the spills nearly fill L1, so their misses depend on local memory's layout"
CHANCE = "less than the runs differ among themselves"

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


def explain(counter: str, kernel: str, ours: Medians, theirs: Medians) -> str | None:
    base = counter.partition(".")[0]
    if base == "launch__occupancy_limit_shared_mem":
        return CARVE_OUT if ours[counter] > theirs[counter] else None
    if reason := _of_traffic(counter, base, ours, theirs):
        return reason
    if kernel == "spills_faulty" and base.startswith(_BEHIND_L1) and _local_hits_are_close(ours, theirs):
        return LOCAL_LAYOUT
    if base == "lts__throughput" and 0 < ours[counter] - theirs[counter] <= FLUSH_POINTS:
        return FLUSH
    return None
