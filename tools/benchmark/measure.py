"""Runs programs under each tool. Everything that is judged later is left in the row's folder."""

import json
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmark import process
from benchmark.launches import BenchmarkError

TIMEOUT = 150
BASELINE = "libexec/kprof/libbaseline.so"

Timing = dict[str, Any]


def package_path(prefix: Path) -> dict[str, str]:
    """For a built tree, an installed one, or the wheel's folder."""
    return {"PYTHONPATH": f"{prefix}/python:{prefix}/share/kprof/python:{prefix.parent}"}


@dataclass(frozen=True)
class Bench:
    folder: Path
    prefix: Path | None  # None runs nothing, and reads what an earlier run kept

    def load(self, name: str, kind: str) -> Any:  # noqa: ANN401
        return json.loads((self.folder / f"{name}.{kind}").read_text())

    def bare(self, name: str, command: Sequence[str]) -> Timing:
        return self._measure(name, [], command)

    def python(self, name: str, *arguments: str) -> Timing:
        """With the tree's package to import."""
        return self._measure(name, [], [sys.executable, *arguments], package_path(self.prefix or Path()))

    def kprof(
        self, name: str, options: Sequence[str], command: Sequence[str], subcommand: str = ""
    ) -> Timing:
        tool = [f"{self.prefix}/bin/kprof", *([subcommand] if subcommand else [])]
        output = ["--json", "--log-file", f"{name}.json"]
        return self._measure(name, [*tool, "--profile-from-start", "off", *output, *options], command)

    def baseline(self, metrics: Sequence[str], command: Sequence[str], launches: int) -> Timing:
        """Measures the first so many launches, into baseline.csv."""
        if self.prefix and not (self.prefix / BASELINE).exists():
            raise BenchmarkError(f"{self.prefix / BASELINE} does not exist. Install the component gpu-tests.")
        variables = {
            "CUDA_INJECTION64_PATH": f"{self.prefix}/{BASELINE}",
            "BASELINE_METRICS": ",".join(metrics),
            "BASELINE_LAUNCHES": str(launches),
            "BASELINE_OUTPUT": "baseline.csv",
        }
        return self._measure("baseline", [], command, variables)

    def full_set(self) -> list[str]:
        """The counters behind --set full on this GPU."""
        if not self.prefix:
            return []
        check = [f"{self.prefix}/bin/kprof", "check", "--set", "full", "--json"]
        sections = json.loads(subprocess.run(check, capture_output=True, check=True).stdout)["sections"]
        return sorted({name for s in sections for metric in s["metrics"] for name in metric["counters"]})

    def _measure(
        self,
        name: str,
        tool: Sequence[str],
        command: Sequence[str],
        variables: Mapping[str, str] | None = None,
    ) -> Timing:
        if self.prefix:
            log = self.folder / name
            done = process.run(
                [*tool, str(self.prefix / command[0]), *command[1:]],
                log,
                TIMEOUT,
                {"LC_ALL": "C", **(variables or {})},
            )
            step = re.search(r"^step_seconds (\S+)$", done.stdout, re.MULTILINE)
            if done.status != 0 or not step:
                report = Path(f"{log}.json")
                said = report.read_text(errors="replace")[-600:] if report.exists() else ""
                said += done.stderr[-1500:]
                raise BenchmarkError(f"{name} did not finish the step ({done.ending()}):\n{said}")
            imported = re.search(r"^import_seconds (\S+)$", done.stdout, re.MULTILINE)
            timing = {
                "import_seconds": float(imported[1]) if imported else 0,
                "step_seconds": float(step[1]),
                "process_seconds": done.seconds,
                "own_peak_bytes": done.own_peak_bytes,
            }
            Path(f"{log}.timing").write_text(json.dumps(timing))
        loaded: Timing = self.load(name, "timing")
        return loaded
