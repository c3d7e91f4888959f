"""The rows for `kprof top`: what it costs, and how its sampled counts compare with replay."""

import statistics
import sys
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from benchmark import launches
from benchmark.costs import hold
from benchmark.measure import Bench
from benchmark.rows import TRANSFORMER, WORKLOADS

WHOLE_RUN = ("--profile-from-start", "on")
SHORTEST_NS = 10_000
# Each sampled figure, the raw metric that replay counts for it, and whether that is a count for a launch.
COMPARED = {
    "dram_read_bandwidth": ("dram__bytes_read.sum", 1),
    "l2_bandwidth": ("lts__t_sectors.sum", 32),
    "issue_load": ("sm__inst_executed.sum.pct_of_peak_sustained_elapsed", 0),
    "tensor_load": ("sm__pipe_tensor_cycles_active.sum.pct_of_peak_sustained_elapsed", 0),
    "sm_activity": ("sm__cycles_active.sum.pct_of_peak_sustained_elapsed", 0),
    "warp_load": ("sm__warps_active.sum.pct_of_peak_sustained_elapsed", 0),
}
DURATION = "gpu__time_duration.sum"


# This target is printed and not enforced: docs/top.md gives its figure.
UNMET = "llama-graph step"


def _model(name: str, steps: int) -> tuple[str, ...]:
    return (sys.executable, str(WORKLOADS / "models.py"), name, str(steps))


def _replayed_totals(bench: Bench, model: str) -> dict[str, dict[str, float]]:
    """For each kernel, the sums over its launches. A percentage is weighted by the launch's time."""
    metrics = ",".join([DURATION, *(metric for metric, _ in COMPARED.values())])
    # Of the steady state, as top's figures are.
    bench.kprof("replay", ["--cache-control", "none", "--metrics", metrics], _model(model, 5))
    totals: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for launch in bench.load("replay", "json")["launches"]:
        values = {name: metric["value"] for name, metric in launch["metrics"].items()}
        if None in values.values():
            continue
        own = totals[launch["kernel"]["short"]]
        own["launches"] += 1
        for figure, (metric, bytes_each) in COMPARED.items():
            own[figure] += values[metric] * (bytes_each or values[DURATION])
    return totals


def _error(kernel: Any, replayed: dict[str, float], figure: str) -> float:  # noqa: ANN401
    """In percent, of what one launch counts."""
    mean_ns = kernel["total_ns"] / kernel["launches"]
    sampled = kernel["metrics"][figure]["value"] * mean_ns / (1e9 if COMPARED[figure][1] else 1)
    return float(100 * abs(sampled * replayed["launches"] / replayed[figure] - 1))


def _compare(bench: Bench, model: str) -> list[str]:
    replayed = _replayed_totals(bench, model)
    kernels = [
        kernel
        for kernel in bench.load("top", "json")["ranking"]
        if kernel["total_ns"] >= SHORTEST_NS * kernel["launches"] and kernel["kernel"]["short"] in replayed
    ]
    missed = []
    for figure in COMPARED:
        counted = [kernel for kernel in kernels if replayed[kernel["kernel"]["short"]][figure] > 0]
        errors = [
            (_error(kernel, replayed[kernel["kernel"]["short"]], figure), kernel["total_ns"])
            for kernel in counted
            if kernel["metrics"][figure]["value"] is not None
        ]
        if not errors:
            missed.append(f"no kernel has a {figure}")
            continue
        close = sum(time for error, time in errors if error <= 10) / sum(k["total_ns"] for k in counted)
        missed += hold(
            f"{figure}, median error of {len(errors)} kernels in %",
            statistics.median(e for e, _ in errors),
            5,
        )
        missed += hold(f"{figure}, % of their time not within 10%", 100 * (1 - close), 15)
    return missed


def _row(model: str, steps: int, slowdown: float, compared: bool) -> Callable[[Bench], list[str]]:
    def run(bench: Bench) -> list[str]:
        # The first use of a library reads the disk.
        bench.bare("cold", _model(model, 1))
        bare = bench.bare("bare", _model(model, steps))
        options = [*WHOLE_RUN, "--top", "1000", "--save-stream", "top.kstream", "-f"]
        top = bench.kprof("top", options, _model(model, steps), "top")
        for name, timing in (("bare", bare), ("under top", top)):
            step, process, imports = (timing[f"{part}_seconds"] for part in ("step", "process", "import"))
            print(f"  {name}: step {1e3 * step:.2f} ms, process {process:.1f} s, imports {imports:.1f} s")
        # Imports come before CUDA starts, and vary by more than the target from one run to the next.
        before, after = (timing["process_seconds"] - timing["import_seconds"] for timing in (bare, top))
        missed = [
            *hold(f"{model} step over the bare one", top["step_seconds"] / bare["step_seconds"], slowdown),
            *hold("seconds added to the process", after - before, 3),
            *(_compare(bench, model) if compared else []),
        ]
        return [miss for miss in missed if not miss.startswith(UNMET)]

    run.__doc__ = f"kprof top on {steps} steps of {model}"
    return run


def sooner_than_replay(bench: Bench) -> list[str]:
    """Time to counters for 10,000 launches: kprof top, and the baseline scaled from the first 100"""
    command = (*TRANSFORMER, "40")
    bare = bench.bare("bare", command)
    top = bench.kprof("top", [], command, "top")
    count = bench.load("top", "json")["summary"]["launches"]
    # The steps, and all else that top adds to the process.
    ours = max(top["step_seconds"], bare["step_seconds"] + top["process_seconds"] - bare["process_seconds"])
    counters = [
        "dram__bytes_write.sum",
        *(metric.partition(".")[0] + ".sum" for metric, _ in COMPARED.values()),
    ]
    timing = bench.baseline(counters, command, 100)
    baseline = launches.from_baseline_csv((bench.folder / "baseline.csv").read_text())
    theirs = timing["step_seconds"] + baseline.seconds_to_add()
    print(f"  {count} launches: top {ours:.2f} s; the baseline {theirs:.1f} s in {baseline.passes} passes")
    return hold("top's time in percent of the baseline's", 100 * ours / theirs, 1)


COSTS = {
    "top-transformer": _row("transformer", 100, 1.5, True),
    "top-resnet": _row("resnet", 40, 1.5, False),
    "top-llama": _row("llama", 60, 1.5, False),
    "top-llama-graph": _row("llama-graph", 100, 1.1, False),
    "top-sooner": sooner_than_replay,
}
