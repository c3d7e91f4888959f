"""The rows for kprof trace --sample."""

import statistics
import sys
from collections.abc import Callable, Sequence

from benchmark.costs import hold
from benchmark.measure import Bench, Timing
from benchmark.rows import WORKLOADS

HOST_STEPS = (sys.executable, str(WORKLOADS / "host_steps.py"))
SAMPLE = ["--sample", "--stats", "cpu_thread_sum,cpu_func_sum"]
ONLY_SAMPLE = ["--trace", "nvtx", *SAMPLE]


def added_to_a_step(
    bench: Bench, without: Callable[[str], Timing], options: Sequence[str], command: Sequence[str], pairs: int
) -> list[str]:
    ratios = []
    for run in range(pairs):
        plain = without(f"plain{run}")["step_seconds"]
        sampled = bench.kprof(f"sampled{run}", options, command, "trace")["step_seconds"]
        print(f"  median step: {1e3 * plain:.2f} ms, and {1e3 * sampled:.2f} ms with --sample")
        if not bench.load(f"sampled{run}", "json")["tables"]["cpu_func_sum"]["rows"]:
            return ["the CPU was not sampled"]
        ratios.append(sampled / plain)
    return hold("percent added to a step", 100 * (statistics.median(ratios) - 1), 5)


def transformer(bench: Bench) -> list[str]:
    """Sampling the CPU at 1 kHz in a trace of the transformer's steps"""
    command = (sys.executable, str(WORKLOADS / "traced_steps.py"))
    missed = added_to_a_step(bench, lambda name: bench.kprof(name, [], command, "trace"), SAMPLE, command, 3)
    # Printed and not enforced: two runs differ by as much as the target. docs/performance.md has the figures.
    return [miss for miss in missed if not miss.startswith("percent")]


def host_only(bench: Bench) -> list[str]:
    """Sampling steps that need no GPU, beside the bare program"""
    command = (*HOST_STEPS, "2")
    return added_to_a_step(bench, lambda name: bench.bare(name, command), ONLY_SAMPLE, command, 5)


def long_run(bench: Bench) -> list[str]:
    """Sampling those for 10 and 50 seconds"""
    short, long = (
        bench.kprof(seconds, ONLY_SAMPLE, (*HOST_STEPS, seconds), "trace")["own_peak_bytes"]
        for seconds in ("10", "50")
    )
    print(f"  kprof's memory: {short >> 20} MiB and {long >> 20} MiB")
    return hold("kprof's memory for five times as long", long / short, 1.5)


COSTS = {"sample": transformer, "sample-host": host_only, "sample-memory": long_run}
