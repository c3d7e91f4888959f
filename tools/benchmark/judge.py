"""Prints a row's results from its folder. Each function returns the targets that were missed."""

import json
import statistics
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmark import agreement, launches
from benchmark.rows import Row

# The phases that are calls into CUPTI.
FLOOR = ("open_counters", "switch_pass", "measure", "decode")


def _load(path: Path) -> Any:  # noqa: ANN401
    return json.loads(path.read_text())


def _floor_seconds(report: dict[str, Any]) -> float:
    return float(sum(phase["nanoseconds"] for phase in report["phases"] if phase["name"] in FLOOR)) / 1e9


def _print_times(tool: str, timing: dict[str, Any]) -> None:
    print(f"  {tool}: step {timing['step_seconds']:.2f} s, whole process {timing['process_seconds']:.1f} s")


def judge_kprof(folder: Path) -> list[str]:
    report = _load(folder / "kprof.json")
    totals = report["totals"]
    print("  GPU: " + ", ".join(sorted({device["name"] for device in report["devices"]})))
    print(f"  {totals['measured']} of {totals['launches']} launches measured, {totals['passes']} passes")
    _print_times("kprof", _load(folder / "kprof.timing"))
    for phase in sorted(report["phases"], key=lambda phase: -phase["nanoseconds"]):
        print(f"    {phase['name']:<24}{phase['nanoseconds'] / 1e9:8.3f} s")
    print(f"    {'CUPTI, the floor':<24}{_floor_seconds(report):8.3f} s")
    unmeasured = Counter(launch["explanation"] for launch in report["launches"] if not launch["method"])
    missed = [f"{count} launches were not measured: {why}" for why, count in unmeasured.items()]
    return missed if report["launches"] else ["kprof saw no launch"]


def _judge_speed(row: Row, folder: Path, report: dict[str, Any], baseline: launches.Baseline) -> list[str]:
    timing = _load(folder / "baseline.timing")
    _print_times("baseline", timing)
    median = statistics.median(baseline.seconds[: baseline.measured])
    print(
        f"    {baseline.passes} passes; {1e3 * median:.1f} ms for the median launch,"
        f" {1e3 * baseline.quickest_seconds():.1f} ms for the quickest"
    )
    seconds = timing[row.timed] + baseline.seconds_to_add()
    if baseline.measured < len(baseline.launches):
        print(
            f"    It measured the first {baseline.measured} of {len(baseline.launches)} launches."
            f" With the others as quick as the quickest: {seconds:.1f} s"
        )
    ratio = seconds / _load(folder / "kprof.timing")[row.timed]
    target = "no target" if row.speedup is None else f"target {row.speedup:g}"
    print(f"  kprof is {ratio:.1f} times as fast ({target})")
    if row.timed == "step_seconds" and (floor := _floor_seconds(report)):
        print(f"  At CUPTI's floor it would be {seconds / floor:.1f}")
    if row.speedup is None or ratio >= row.speedup:
        return []
    return [f"{ratio:.1f} times as fast, not {row.speedup:g}"]


def _describe_miss(result: agreement.Agreement, pairs: list[agreement.Pair]) -> str:
    if result.missing:
        return f"{result.metric}: no value for {result.missing} launches"
    kernel = pairs[result.worst_launch][0].kernel[:80]
    return (
        f"{result.metric}: {result.median:.2f} {result.unit} at the median,"
        f" and {result.worst:.2f} at launch {result.worst_launch}, {kernel}"
    )


def _judge_values(metrics: Sequence[str], pairs: list[agreement.Pair], steady_median: bool) -> list[str]:
    width = max(len(metric) for metric in metrics)
    print(f"\n  {'Difference':<{width}}  unit    median    95th   worst    bias  limit")
    missed = []
    for metric in metrics:
        result = agreement.compare(metric, pairs)
        limit = result.limit(steady_median)
        verdict = f"{limit[0]} {limit[1]:g}" if limit else "none"
        if not result.holds(steady_median):
            verdict += "  MISSED"
            missed.append(_describe_miss(result, pairs))
        figures = f"{result.median:8.2f}{result.percentile_95:8.2f}{result.worst:8.2f}{result.bias:+8.2f}"
        print(f"  {metric:<{width}}  {result.unit:<6}{figures}  {verdict}")
    return missed


def _judge_other_counters(metrics: Sequence[str], pairs: list[agreement.Pair]) -> list[str]:
    results = (agreement.compare(metric, pairs) for metric in metrics)
    counts = [result for result in results if result.limit(steady_median=False)]
    missed = [_describe_miss(result, pairs) for result in counts if not result.holds(steady_median=False)]
    print(
        f"  Of {len(metrics)} other counters, {len(counts)} follow from the program;"
        f" {len(counts) - len(missed)} of those are within {agreement.COUNT_PERCENT:g}% at every launch."
    )
    return missed if counts else ["no other count was compared"]


def judge_against_baseline(row: Row, folder: Path) -> list[str]:
    report = _load(folder / "kprof.json")
    baseline = launches.from_baseline_csv((folder / "baseline.csv").read_text())
    # The times are printed even if the launches then turn out not to pair up.
    missed = _judge_speed(row, folder, report, baseline)
    pairs = agreement.pair_up(launches.from_kprof_report(report), baseline)
    missed += _judge_values(row.metrics, pairs, row.steady_median and len(pairs) == len(baseline.launches))
    if row.full_set:
        missed += _judge_other_counters([name for name in baseline.metrics if name not in row.metrics], pairs)
    return missed
