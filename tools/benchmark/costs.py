"""The rows that set kprof beside itself, the bare program or torch.profiler. Each returns what it missed."""

import json
import re
import statistics
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

from benchmark.measure import Bench, Timing
from benchmark.rows import BASIC, LAUNCH_LOOP, TRANSFORMER, WORKLOADS

GIB = 1 << 30


def hold(what: str, value: float, limit: float) -> list[str]:
    print(f"  {what}: {value:.2f} (target at most {limit:g})")
    return [] if value <= limit else [f"{what} is {value:.2f}, not {limit:g}"]


def _profile(
    bench: Bench, name: str, metrics: Sequence[str], command: Sequence[str], *options: str
) -> Timing:
    timing = bench.kprof(name, ["--metrics", ",".join(metrics), *options], command)
    totals = bench.load(name, "json")["totals"]
    measured = f"{totals['measured']} of {totals['launches']} launches measured"
    print(f"  {name}: step {timing['step_seconds']:.2f} s, {measured}")
    return timing


def more_memory(bench: Bench) -> list[str]:
    """The transformer step with 60 GiB more allocated"""
    plain = _profile(bench, "plain", BASIC, TRANSFORMER)
    laden = _profile(bench, "laden", BASIC, (*TRANSFORMER, "1", "60"))
    return hold("time over that without", laden["step_seconds"] / plain["step_seconds"], 1.5)


def added_to_a_launch(bench: Bench, watch: Callable[[str, Sequence[str]], Timing]) -> float:
    """In microseconds. `watch` runs a command under kprof."""
    count = 100_000
    # The difference of two lengths leaves out what happens once.
    added: list[float] = []
    for run in range(3):
        bare, watched = (
            measure(f"{name}{run}-long", (LAUNCH_LOOP, str(2 * count)))["step_seconds"]
            - measure(f"{name}{run}-short", (LAUNCH_LOOP, str(count)))["step_seconds"]
            for name, measure in (("bare", bench.bare), ("kprof", watch))
        )
        print(f"  us for a launch: {1e6 * bare / count:.2f} bare, {1e6 * watched / count:.2f} under kprof")
        added.append(1e6 * (watched - bare) / count)
    return statistics.median(added)


def outside_filter(bench: Bench) -> list[str]:
    """Launches outside the filter"""
    options = ["--metrics", ",".join(BASIC), "--kernel-name", "no_such_kernel"]
    added = added_to_a_launch(bench, lambda name, words: bench.kprof(name, options, words))
    return hold("microseconds added to each", added, 3)


def many_launches(bench: Bench) -> list[str]:
    """2,500 and 12,500 launches, one pass"""
    few, many = (
        _profile(bench, str(count), ["gpu__time_duration.sum"], (LAUNCH_LOOP, str(count)))
        for count in (2500, 12500)
    )
    return [
        *hold("time for five times as many", many["process_seconds"] / few["process_seconds"], 5.5),
        *hold("kprof's memory for five times as many", many["own_peak_bytes"] / few["own_peak_bytes"], 1.5),
        *hold("kprof's memory in GiB", many["own_peak_bytes"] / GIB, 1),
    ]


def large_graph(bench: Bench) -> list[str]:
    """Graphs of 400 and 4,000 kernels, one pass"""
    small, large = (
        _profile(bench, str(nodes), ["gpu__time_duration.sum"], (LAUNCH_LOOP, str(nodes), "graph"))
        for nodes in (400, 4000)
    )
    return hold("time for ten times as many", large["process_seconds"] / small["process_seconds"], 10)


def _against_control(
    bench: Bench, metrics: Sequence[str], control: Sequence[str], words: Sequence[str]
) -> list[str]:
    plain, other = (
        _profile(bench, name, metrics, (LAUNCH_LOOP, *own))["process_seconds"]
        for name, own in (("control", control), ("other", words))
    )
    return hold(f"the process's {other:.1f} s over the control's {plain:.1f} s", other / plain, 2)


def frees(bench: Bench) -> list[str]:
    """30 launches with a free after each, and without"""
    return _against_control(bench, BASIC, ["30"], ["30", "temporary"])


def idle_memory(bench: Bench) -> list[str]:
    """40 launches with a download after each, beside 60 GiB of idle memory and beside none"""
    return _against_control(bench, BASIC, ["40", "download"], ["40", "download", str(60 * GIB), "1"])


def many_allocations(bench: Bench) -> list[str]:
    """500 launches with an allocation before each, beside 50,000 others and beside none, one pass"""
    words = ["500", "allocate"]
    return _against_control(bench, ["sm__ctas_launched.sum"], words, [*words, "256", "50000"])


def _show_phases(phases: Sequence[dict[str, Any]]) -> dict[str, float]:
    """Returns the seconds of each."""
    seconds = {phase["name"]: phase["nanoseconds"] / 1e9 for phase in phases}
    print("  " + ", ".join(f"{name} {time:.2f}" for name, time in seconds.items()))
    return seconds


def data_loader(bench: Bench) -> list[str]:
    """A ResNet-50 step with a data loader"""
    command = (sys.executable, str(WORKLOADS / "models.py"), "resnet", "3")
    bench.kprof("step", ["--metrics", ",".join(BASIC)], command)
    report = bench.load("step", "json")
    measured, launches = (report["totals"][field] for field in ("measured", "launches"))
    seconds = _show_phases(report["phases"])
    print(f"  {measured} of {launches} launches measured in {sum(seconds.values()):.1f} s")
    share = (seconds["open_counters"] + seconds["switch_pass"]) / sum(seconds.values())
    missed = hold("percent of that in opening and switching", 100 * share, 20)
    return missed if measured == launches > 0 else [*missed, "not every launch was measured"]


def jax_from_start(bench: Bench) -> list[str]:
    """Three steps of JAX from its start, with its autotuner and its default memory pool"""
    command = (sys.executable, str(WORKLOADS / "jax_steps.py"))
    bare = bench.bare("bare", command)["process_seconds"]
    seconds = bench.kprof("all", ["--profile-from-start", "on"], command)["process_seconds"]
    report = bench.load("all", "json")
    launches = report["launches"]
    print(f"  {bare:.1f} s bare; launches: {dict(Counter(one['reason'] or 'measured' for one in launches))}")
    _show_phases(report["phases"])
    # A delay kernel only waits for the host, so there is nothing to measure.
    others = [one for one in launches if one["kernel"]["function"] != "DelayKernel"]
    steps = list(takewhile(lambda one: "stream_executor" not in one["kernel"]["mangled"], reversed(launches)))
    bare_loss, loss = (
        float(re.findall(r"^loss (\S+)$", Path(bench.folder, f"{name}.stdout").read_text(), re.MULTILINE)[-1])
        for name in ("bare", "all")
    )
    return [
        *hold("seconds for the process", seconds, 30),
        *hold("percent not measured, delay kernels aside", 100 * _unmeasured(others) / len(others), 5),
        *hold(f"not measured of the {len(steps)} after the autotuner's", _unmeasured(steps), 0),
        *([] if steps else ["no launch follows the autotuner's"]),
        # The autotuner may choose other kernels.
        *hold("percent between the last loss and the bare run's", 100 * abs(loss / bare_loss - 1), 5),
    ]


def _unmeasured(launches: Sequence[dict[str, object]]) -> int:
    return sum(launch["method"] is None for launch in launches)


def per_launch_config(bench: Bench) -> list[str]:
    """100 transformer steps with --filter-mode per-launch-config"""
    _profile(bench, "100-steps", BASIC, (*TRANSFORMER, "100"), "--filter-mode", "per-launch-config")
    others = bench.load("100-steps", "json")["other_launches"]
    counted, timed = (sum(other[field] for other in others) for field in ("launches", "timed"))
    print(f"  {counted} other launches counted, {timed} timed")
    return [] if counted == timed > 0 else ["not every other launch was timed"]


def tracing(bench: Bench) -> list[str]:
    """Tracing the transformer step, beside torch.profiler"""
    command = (sys.executable, str(WORKLOADS / "traced_steps.py"))
    bare = bench.bare("bare", command)["step_seconds"]
    torch = bench.bare("torch", (*command, "torch"))["step_seconds"]
    traced = bench.kprof("trace", ["--stats", "cuda_gpu_kern_sum"], command, "trace")["step_seconds"]
    for name, seconds in (("bare", bare), ("traced", traced), ("under torch.profiler", torch)):
        print(f"  median step {name}: {1e3 * seconds:.2f} ms")
    theirs = json.loads(Path(bench.folder, "torch.stdout").read_text().splitlines()[-1])
    ours: Counter[str] = Counter()
    for row in bench.load("trace", "json")["tables"]["cuda_gpu_kern_sum"]["rows"]:
        ours.update({"count": row["Instances"], "nanoseconds": row["Total Time (ns)"]})
    missed = hold("step over torch.profiler's", traced / torch, 1)
    for field in ("count", "nanoseconds"):
        print(f"  kernels' {field}: {ours[field]:.0f}, and torch.profiler's {theirs[field]:.0f}")
        missed += hold(f"percent between the two in {field}", 100 * abs(ours[field] / theirs[field] - 1), 3)
    return missed


COSTS: dict[str, Callable[[Bench], list[str]]] = {
    "more-memory": more_memory,
    "outside-filter": outside_filter,
    "many-launches": many_launches,
    "large-graph": large_graph,
    "frees": frees,
    "idle-memory": idle_memory,
    "many-allocations": many_allocations,
    "data-loader": data_loader,
    "jax": jax_from_start,
    "per-launch-config": per_launch_config,
    "trace": tracing,
}
