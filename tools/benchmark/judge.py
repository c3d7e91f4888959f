"""Prints a row's results from its folder. Each function returns the targets that were missed."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from benchmark import agreement, counters, launches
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


def _judge_speed(row: Row, folder: Path, report: dict[str, Any], timing: dict[str, Any]) -> list[str]:
    """The report is kprof's, and the timing ncu's."""
    launch_count = len(report["launches"])
    ncu_count = min(timing["launch_limit"] or launch_count, launch_count)
    _print_times("ncu", timing)
    ncu_seconds = timing[row.timed] * launch_count / ncu_count
    if ncu_count < launch_count:
        print(
            f"  ncu measured the first {ncu_count} of {launch_count} launches; scaled to all,"
            f" its one-time set-up included: about {ncu_seconds:.1f} s"
        )
    if row.speedup is None:
        return []
    ratio = ncu_seconds / _load(folder / "kprof.timing")[row.timed]
    print(f"  kprof is {ratio:.1f} times as fast (target {row.speedup:g})")
    if row.timed == "step_seconds":
        print(f"  At CUPTI's floor it would be {ncu_seconds / _floor_seconds(report):.1f}")
    return [] if ratio >= row.speedup else [f"{ratio:.1f} times as fast, not {row.speedup:g}"]


def _judge_values(row: Row, pairs: list[agreement.Pair]) -> list[str]:
    width = max(len(metric) for metric in row.metrics)
    print(f"\n  {'Difference from ncu':<{width}}  unit    median    95th   worst    bias  limit")
    missed = []
    for metric in row.metrics:
        result = agreement.compare(metric, pairs)
        statistic, limit = result.limit()
        verdict = "not judged" if metric in row.unjudged else f"{statistic} {limit:g}"
        if metric not in row.unjudged and not result.holds():
            verdict += "  MISSED"
            worst = f"worst at launch {result.worst_launch}, {pairs[result.worst_launch][0].kernel}"
            missed.append(
                f"{metric}: " + (f"no value for {result.missing} launches" if result.missing else worst)
            )
        elif strays := agreement.strays(metric, pairs):
            verdict += "  MISSED"
            missed.append(f"{metric}: far off at {len(strays)} launches, first {pairs[strays[0]][0].kernel}")
        figures = f"{result.median:8.2f}{result.percentile_95:8.2f}{result.worst:8.2f}{result.bias:+8.2f}"
        print(f"  {metric:<{width}}  {result.unit:<6}{figures}  {verdict}")
    return missed


def _judge_other_counters(row: Row, pairs: list[agreement.Pair]) -> list[str]:
    results = [agreement.compare(name, pairs) for name in pairs[0][0].values if name not in row.metrics]
    exact = [
        result
        for result in results
        if counters.is_deterministic(result.metric) and not counters.counts_polling(result.metric)
    ]
    print(
        f"  Of {len(results)} other counters, {sum(result.holds() for result in results)} are within limits."
    )
    print(
        f"  Of the {len(exact)} that do not depend on timing, {sum(result.holds() for result in exact)} are."
    )
    return [
        f"{result.metric}: worst at launch {result.worst_launch}" for result in exact if not result.holds()
    ]


def judge_against_ncu(row: Row, folder: Path) -> list[str]:
    report, timing = _load(folder / "kprof.json"), _load(folder / "ncu.timing")
    ours = launches.from_kprof_report(report)
    theirs = launches.from_ncu_csv((folder / "ncu.csv").read_text(errors="replace"))
    # The times are printed even if the launches then turn out not to pair up.
    missed = _judge_speed(row, folder, report, timing) if ours else []
    pairs = agreement.pair_up(ours, theirs, timing["launch_limit"])
    return missed + _judge_values(row, pairs) + (_judge_other_counters(row, pairs) if row.full_set else [])
