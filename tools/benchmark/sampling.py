"""The rows for kprof trace --sample."""

import statistics
import sys
from collections.abc import Sequence

from benchmark.costs import hold
from benchmark.measure import Bench
from benchmark.rows import WORKLOADS

HOST_STEPS = (sys.executable, str(WORKLOADS / "host_steps.py"))
SAMPLE = ["--sample", "--stats", "cpu_thread_sum,cpu_func_sum"]


def added_to_a_step(bench: Bench, command: Sequence[str], pairs: int) -> list[str]:
    ratios = []
    for run in range(pairs):
        plain, sampled = (
            bench.kprof(f"{name}{run}", options, command, "trace")["step_seconds"]
            for name, options in (("plain", []), ("sampled", SAMPLE))
        )
        print(f"  median step: {1e3 * plain:.2f} ms traced, {1e3 * sampled:.2f} ms with --sample")
        if not bench.load(f"sampled{run}", "json")["tables"]["cpu_func_sum"]["rows"]:
            return ["the CPU was not sampled"]
        ratios.append(sampled / plain)
    return hold("percent added to a step", 100 * (statistics.median(ratios) - 1), 5)


def transformer(bench: Bench) -> list[str]:
    """Sampling the CPU at 1 kHz during the transformer's steps"""
    return added_to_a_step(bench, (sys.executable, str(WORKLOADS / "traced_steps.py")), 3)


def host_only(bench: Bench) -> list[str]:
    """The same for steps that need no GPU"""
    return added_to_a_step(bench, (*HOST_STEPS, "2"), 5)


def long_run(bench: Bench) -> list[str]:
    """Sampling those for 10 and 50 seconds"""
    short, long = (
        bench.kprof(seconds, SAMPLE, (*HOST_STEPS, seconds), "trace")["own_peak_bytes"]
        for seconds in ("10", "50")
    )
    print(f"  kprof's memory: {short >> 20} MiB and {long >> 20} MiB")
    return hold("kprof's memory for five times as long", long / short, 1.5)


COSTS = {"sample": transformer, "sample-host": host_only, "sample-memory": long_run}
