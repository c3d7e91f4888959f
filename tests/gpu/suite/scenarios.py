"""Tests that run several scenarios of one program, and compare the run under kprof with one without it.

Starting a CUDA process costs more than most scenarios do, so they share one. If it dies, the scenarios after
the fatal one get a new process.
"""

import threading
from dataclasses import dataclass, field

from suite.harness import EveryMode

MOST_PROCESSES = 4


@dataclass(frozen=True)
class Scenario:
    name: str
    outcomes: dict = field(default_factory=dict)  # as for GpuTest.expect_outcomes
    launches: int | None = None  # if stated, the program's own count must agree
    launches_from_device: bool = False  # its counters include child grids


def all_measured(*names):
    return tuple(Scenario(name) for name in names)


class Scenarios(EveryMode):
    """Mixed into a GpuTest. Each launch is listed once with the right outcome; the output is unchanged."""

    program: str
    scenarios: tuple[Scenario, ...]
    options = ()

    def __init_subclass__(cls):
        super().__init_subclass__()
        cls._reference = None
        cls._reference_lock = threading.Lock()

    def environment(self):
        return {}

    def reference_environment(self):
        return self.environment()

    def start_order(self):
        return -1 if self._testMethodName == "test_unprofiled" else 0

    def test_unprofiled(self):
        """A failure here is the test program's or the machine's, not kprof's."""
        reference = self._usable_reference()
        for scenario in self.scenarios:
            if scenario.name in reference:
                count = reference[scenario.name].launches
                as_stated = count > 0 if scenario.launches is None else count == scenario.launches
                self.expect(as_stated, f"{scenario.name}: the program counts {count} launches")

    def check(self, mode):
        reference = self._usable_reference()

        def start(command):
            return self.profile([*mode.options(), *self.options], command, env=self.environment())

        usable = [scenario for scenario in self.scenarios if scenario.name in reference]
        for run, finished, died in self._run_all(usable, start):
            if self.expect(run.report, "kprof wrote no JSON"):
                self.expect_plan(run, mode)
                self._check_scenarios(run, finished, died, mode)
                self.check_run(run)

    def check_run(self, run):
        """Further checks of a run under kprof."""

    def _usable_reference(self):
        cls = type(self)
        with cls._reference_lock:
            if cls._reference is not None:
                failed = [scenario.name for scenario in self.scenarios if scenario.name not in cls._reference]
                self.expect(not failed, f"left out, because they fail without kprof: {', '.join(failed)}")
                return cls._reference
            reference = {}
            runs = self._run_all(
                self.scenarios, lambda command: self.execute(command, self.reference_environment())
            )
            for run, _, _ in runs:
                reference.update(run.scenarios())
            cls._reference = reference
            return reference

    def _run_all(self, scenarios, start):
        """Yields each run, the scenarios that it finished, and whether it died in the next one."""
        remaining = list(scenarios)
        timeouts = 0
        for _ in range(MOST_PROCESSES):
            if not remaining or timeouts == 2:
                break
            run = start(self.command(self.program, *(scenario.name for scenario in remaining)))
            finished = remaining[: len(run.scenarios())]
            died = len(finished) < len(remaining)
            if died:
                self.expect(False, f"{remaining[len(finished)].name} did not finish: {run.process.ending()}")
            else:
                self.expect_exit(run)
            yield run, finished, died
            remaining = remaining[len(finished) + 1 :]
            timeouts += run.process.timed_out
        self.expect(not remaining, f"not run after so many failures: {', '.join(s.name for s in remaining)}")

    def _check_scenarios(self, run, finished, died, mode):
        results = run.scenarios()
        for scenario in finished:
            self.expect_equal(
                results[scenario.name].output,
                self._reference[scenario.name].output,
                f"{scenario.name}: output",
            )
        if not finished:
            return
        counts = [self._reference[scenario.name].launches for scenario in finished]
        surplus = len(run.launches) - sum(counts)
        if surplus < 0 or (surplus > 0 and not died):
            each = ", ".join(
                f"{scenario.name} {count}" for scenario, count in zip(finished, counts, strict=True)
            )
            self.expect(
                False, f"{len(run.launches)} launches are listed, but {sum(counts)} were made ({each})"
            )
            # Launches cannot be assigned to scenarios now, so judge them together.
            outcomes = {name: allowed for scenario in finished for name, allowed in scenario.outcomes.items()}
            self.expect_outcomes(run.launches, mode.metrics, outcomes)
            return
        first = 0
        for scenario, count in zip(finished, counts, strict=True):
            launches = run.launches[first : first + count]
            first += count
            self.expect_outcomes(launches, mode.metrics, scenario.outcomes, scenario.name)
            if not scenario.launches_from_device:
                self.expect_own_counters(launches, scenario.name)
