"""The rows for kprof trace --sample."""

import os
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

from benchmark.costs import hold
from benchmark.measure import Bench
from benchmark.rows import WORKLOADS

HOST_STEPS = (sys.executable, str(WORKLOADS / "host_steps.py"))
TRACED_STEPS = (sys.executable, str(WORKLOADS / "traced_steps.py"))
SAMPLE = ["--sample", "--stats", "cpu_thread_sum,cpu_func_sum"]
ONLY_SAMPLE = ["--trace", "nvtx", *SAMPLE]


def added_to_a_step(bench: Bench, pairs: int) -> list[str]:
    ratios = []
    for run in range(pairs):
        plain, sampled = (
            bench.load(f"{name}{run}", "timing")["step_seconds"] for name in ("plain", "sampled")
        )
        print(f"  median step: {1e3 * plain:.2f} ms, and {1e3 * sampled:.2f} ms with --sample")
        if not bench.load(f"sampled{run}", "json")["tables"]["cpu_func_sum"]["rows"]:
            return ["the CPU was not sampled"]
        ratios.append(sampled / plain)
    return hold("percent added to a step", 100 * (statistics.median(ratios) - 1), 5)


def transformer(bench: Bench) -> list[str]:
    """Sampling the CPU at 1 kHz in a trace of the transformer's steps"""
    pairs = 8
    runs = [
        (f"{name}{run}", options)
        for run in range(pairs)
        for name, options in (("plain", []), ("sampled", SAMPLE))
    ]
    # Runs one after another differ by as much as the target, so these are all started, and then take turns.
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(len(runs)) as pool:
        pipes = [f"{folder}/{name}" for name, _ in runs]
        for pipe in pipes:
            os.mkfifo(pipe)

        def trace(place: int) -> None:
            name, options = runs[place]
            bench.kprof(name, options, (*TRACED_STEPS, "turns", pipes[place - 1], pipes[place]), "trace")

        with open(pipes[-1], "r+b", buffering=0) as first:
            first.write(b".")
            list(pool.map(trace, range(len(runs))))
    return added_to_a_step(bench, pairs)


def host_only(bench: Bench) -> list[str]:
    """Sampling steps that need no GPU, beside the bare program"""
    pairs, command = 5, (*HOST_STEPS, "2")
    for run in range(pairs):
        bench.bare(f"plain{run}", command)
        bench.kprof(f"sampled{run}", ONLY_SAMPLE, command, "trace")
    return added_to_a_step(bench, pairs)


def long_run(bench: Bench) -> list[str]:
    """Sampling those for 10 and 50 seconds"""
    short, long = (
        bench.kprof(seconds, ONLY_SAMPLE, (*HOST_STEPS, seconds), "trace")["own_peak_bytes"]
        for seconds in ("10", "50")
    )
    print(f"  kprof's memory: {short >> 20} MiB and {long >> 20} MiB")
    return hold("kprof's memory for five times as long", long / short, 1.5)


COSTS = {"sample": transformer, "sample-host": host_only, "sample-memory": long_run}
