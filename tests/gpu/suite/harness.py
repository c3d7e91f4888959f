"""The base class of GPU tests: it runs programs and kprof, and collects every problem that it finds."""

import enum
import fnmatch
import importlib.util
import json
import math
import os
import sys
import time
import unittest
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from benchmark import process

from suite.machine import Gpu
from suite.run import Run, name_of, value_of

WORKLOADS = Path(__file__).resolve().parents[1] / "workloads"

BLOCKS = "sm__ctas_launched.sum"
INSTRUCTIONS = "smsp__inst_executed.sum"
ONE_PASS = (BLOCKS, INSTRUCTIONS)
# Three passes on GH100. SM counters only, because switching between their passes is ten times cheaper.
MULTI_PASS = (
    *ONE_PASS,
    *(
        f"smsp__warps_issue_stalled_{why}.sum"
        for why in ("barrier", "wait", "membar", "drain", "misc", "sleeping")
    ),
)

MEASURED = frozenset({"window", "alone", "cupti_checkpoint"})


@dataclass(frozen=True)
class Mode:
    metrics: tuple[str, ...]
    window_1: bool = False

    def options(self):
        return ["--metrics", ",".join(self.metrics), *(["--window", "1"] if self.window_1 else [])]


class Stage(enum.Enum):
    """What may run beside a test. The stages run one after another."""

    SHARED = None  # as many tests as --jobs allows
    QUIET = 4  # a few small ones: the test has spinning kernels or depends on a deadline
    ALONE = 1  # nothing: the test measures bytes or times, or fills the GPU


@dataclass(frozen=True)
class Setup:
    prefix: Path
    gpu: Gpu
    logs: Path
    caches: Path  # of compiled kernels, shared by all runs of a workload
    deadline: float  # on time.monotonic()


class GpuTest(unittest.TestCase):
    setup: Setup  # set by the runner

    stage = Stage.SHARED
    timeout = 150  # seconds for one process, most of which may go to waiting for its turn at the counters
    needs_modules = ()
    needs_architecture = 0
    needs_gpus = 1

    def setUp(self):
        self.folder = self.setup.logs / self.label()
        self.folder.mkdir(parents=True)
        self.runs = []
        self.problems = []  # of (text, the latest run at the time)
        gpu = self.setup.gpu
        built_for = int(self.installed("architecture").read_text())
        if gpu.architecture < built_for:
            self.skipTest(
                f"built for sm_{built_for}; configure with -DKPROF_TEST_ARCHITECTURE={gpu.architecture}"
            )
        if built_for < self.needs_architecture:
            self.skipTest(f"needs sm_{self.needs_architecture}")
        if gpu.count < self.needs_gpus:
            self.skipTest(f"needs {self.needs_gpus} GPUs")
        for module in self.needs_modules:
            if not importlib.util.find_spec(module):
                self.skipTest(f"needs the Python package {module}")

    def tearDown(self):
        if self.problems:
            self.fail()

    def label(self):
        return f"{type(self).__name__}.{self._testMethodName.removeprefix('test_')}"

    def start_order(self):
        """Within a stage, lower numbers start first."""
        return 0

    def installed(self, name):
        return self.setup.prefix / "libexec/kprof" / name

    def command(self, program, *scenarios):
        start = (
            [sys.executable, WORKLOADS / program] if program.endswith(".py") else [self.installed(program)]
        )
        return [*start, *scenarios]

    def execute(self, command, env=None, **details):
        log = self.folder / f"run{len(self.runs)}"
        timeout = min(self.timeout, self.setup.deadline - time.monotonic())
        run = Run(log, process.run([os.fspath(word) for word in command], log, timeout, env, **details))
        self.runs.append(run)
        return run

    def kprof(self, *arguments, **details):
        return self.execute([self.setup.prefix / "bin/kprof", *arguments], **details)

    def profile(self, options, command=(), subcommand=(), **details):
        """Runs kprof and reads its JSON."""
        results = self.folder / f"run{len(self.runs)}.json"
        run = self.kprof(
            *subcommand,
            "--json",
            "--log-file",
            results,
            *options,
            *(["--", *command] if command else []),
            **details,
        )
        try:
            run.report = json.loads(results.read_text())
        except (OSError, ValueError):
            run.report = None
        return run

    def trace(self, options, command, **details):
        return self.profile(options, command, ["trace"], **details)

    def expect(self, condition, problem):
        """Fails the test at its end, so that one run shows all that is wrong."""
        if not condition:
            self.problems.append((problem, self.runs[-1] if self.runs else None))
        return condition

    def expect_equal(self, actual, expected, what):
        return self.expect(actual == expected, f"{what}: {actual!r}, expected {expected!r}")

    def expect_near(self, actual, expected, tolerance, what):
        near = actual is not None and abs(actual - expected) <= tolerance
        return self.expect(near, f"{what}: {actual}, expected {expected} within {tolerance:.0f}")

    def expect_exit(self, run, status=0):
        return self.expect_equal(run.process.ending(), f"exit status {status}", "ending")

    def expect_failure(self, run):
        return self.expect(run.process.status > 0, f"{run.process.ending()}, expected a non-zero exit status")

    def expect_message(self, run, code, *words, count=1):
        """Exactly so many messages have this code; each offers a way out, and they contain the words."""
        found = [message for message in run.messages if message["code"] == code]
        if self.expect_equal(len(found), count, f"messages with the code {code}"):
            self.expect(all(one["way_out"] for one in found), f"the message {code} offers no way out")
            text = " ".join(f"{one['text']} {one['way_out']}" for one in found)
            for word in words:
                self.expect(word in text, f"the message {code} lacks '{word}': {text}")

    def expect_plan(self, run, mode):
        for device in run.report["devices"] if run.report else []:
            as_meant = device["passes"] == 1 if mode.metrics == ONE_PASS else device["passes"] > 1
            self.expect(as_meant, f"the plan has {device['passes']} passes")

    def expect_outcomes(self, launches, metrics, outcomes=None, where="launches"):
        """Each launch is measured, unless `outcomes` maps a pattern for its name to methods or reasons."""
        outcomes = outcomes or {}
        for pattern in outcomes:
            self.expect(fnmatch.filter(map(name_of, launches), pattern), f"{where}: no launch of {pattern}")
        faults = Counter()
        for launch in launches:
            name = name_of(launch)
            allowed = next((outcomes[p] for p in outcomes if fnmatch.fnmatch(name, p)), MEASURED)
            if fault := _fault_of(launch, metrics, allowed):
                faults[f"{name} {fault}"] += 1
        for fault, count in faults.items():
            self.expect(False, f"{where}: {fault}" + (f" ({count} times)" if count > 1 else ""))

    def expect_own_counters(self, launches, where="launches"):
        """The hardware's count of blocks equals the grid, so each launch was given its own range."""
        pairs = [
            (value_of(launch, BLOCKS), math.prod(launch["grid"]))
            for launch in launches
            if launch["method"] and any(launch["grid"])
        ]
        wrong = [pair for pair in pairs if pair[0] is not None and pair[0] != pair[1]]
        self.expect(
            not wrong, f"{where}: {len(wrong)} launches' counted blocks differ from the grid: {wrong[:5]}"
        )

    def expect_measured(self, run, count, metrics=()):
        """kprof succeeded and measured exactly this many launches."""
        self.expect_exit(run)
        self.expect_outcomes(run.launches, metrics)
        self.expect_own_counters(run.launches)
        return self.expect_equal(len(run.launches), count, "launches")


def _fault_of(launch, metrics, allowed):
    outcome = launch["method"] or launch["reason"]
    if outcome not in allowed:
        return f"is {outcome}, expected {'measured' if allowed == MEASURED else ' or '.join(sorted(allowed))}"
    present = [metric for metric in metrics if value_of(launch, metric) is not None]
    if launch["method"]:
        absent = [metric for metric in metrics if metric not in present]
        return f"is {outcome} but lacks {absent[0]}" if absent else None
    if present:
        return f"is {outcome} but has a value for {present[0]}"
    return None if launch["explanation"] else f"is {outcome} with no explanation"


class EveryMode:
    """Runs `check(mode)` with a one-pass and a multi-pass plan, at the default window and at --window 1."""

    def test_one_pass(self):
        self.check(Mode(ONE_PASS))

    def test_multi_pass(self):
        self.check(Mode(MULTI_PASS))

    def test_one_pass_window_1(self):
        self.check(Mode(ONE_PASS, window_1=True))

    def test_multi_pass_window_1(self):
        self.check(Mode(MULTI_PASS, window_1=True))
