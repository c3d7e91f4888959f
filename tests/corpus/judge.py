"""Scores the advice on one half of the corpus. docs/advice.md defines the figures.

judge.py tuning|aside REPORT.json...     prints each pair, and the figures
"""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

# The causes that a rule names, where that is not its id.
CAUSES = {
    "register-limit": "low-occupancy",
    "shared-memory-limit": "low-occupancy",
    "small-block": "low-occupancy",
    "awkward-block": "low-occupancy",
    "shared-atomic-contention": "atomic-contention",
    "accidental-fp64": "double-precision",
    "repeated-sweeps": "repeated-passes",
    "rereads-arguments": "repeated-passes",
    "rereads-dram": "repeated-passes",
    "several-sweeps": "repeated-passes",
}
# A pair whose fix gains less has no fault to find.
LEAST_GAIN = 15
TOLERANCE = 15


@dataclass(frozen=True)
class Pair:
    name: str
    cause: str
    gain: float  # in percent of the faulty launch
    first: dict | None  # the faulty kernel's first finding
    alarms: list[str] | None  # the rules that promise the fixed kernel a gain; None unless it is at its best

    @property
    def rule(self):
        return self.first and self.first["rule"]

    @property
    def estimate(self):
        return self.first and self.first["percent_of_launches"]

    def names_the_cause(self):
        return not self.is_silent() and CAUSES.get(self.rule, self.rule) == self.cause

    def is_close(self):
        return self.estimate is not None and abs(self.estimate - self.gain) <= TOLERANCE

    def is_silent(self):
        return not self.first or (self.estimate is not None and not self.first["worth_fixing"])


def read(half, reports):
    findings, times = {}, {}
    for report in reports:
        for launch in report["launches"]:
            times[launch["kernel"]["function"]] = launch["metrics"]["duration"]["value"]
        for finding in report["advice"]["findings"]:
            findings.setdefault(finding["kernel"]["function"], []).append(finding)
    pairs = []
    for label in json.loads((Path(__file__).parent / half / "pairs.json").read_text()):
        faulty, fixed = (f"{label['name']}_{twin}" for twin in ("faulty", "fixed"))
        alarms = [finding["rule"] for finding in findings.get(fixed, []) if finding["worth_fixing"]]
        gain = 100 * (1 - times[fixed] / times[faulty])
        first = findings.get(faulty, [None])[0]
        pairs.append(
            Pair(label["name"], label["cause"], gain, first, alarms if label["at_its_best"] else None)
        )
    return pairs


def figures(pairs):
    """For each target, the pairs that count and those that are judged."""
    faulty = [pair for pair in pairs if pair.gain >= LEAST_GAIN]
    slow = [pair for pair in pairs if pair.gain >= 100 / 3]
    best = [pair for pair in pairs if pair.alarms is not None]
    return {
        "cause": (sum(pair.names_the_cause() for pair in faulty), len(faulty)),
        "estimate": (sum(pair.is_close() for pair in faulty), len(faulty)),
        "missed": (sum(pair.is_silent() or pair.rule == "at-the-roof" for pair in slow), len(slow)),
        "false_alarms": (sum(bool(pair.alarms) for pair in best), len(best)),
    }


def missed_targets(pairs):
    share = {name: 100 * count / total for name, (count, total) in figures(pairs).items()}
    met = {
        "cause": share["cause"] >= 85,
        "estimate": share["estimate"] >= 70,
        "missed": share["missed"] == 0,
        "false_alarms": share["false_alarms"] < 10,
    }
    return [name for name, is_met in met.items() if not is_met]


if __name__ == "__main__":
    judged = read(sys.argv[1], [json.loads(Path(name).read_text()) for name in sys.argv[2:]])
    for one in judged:
        marks = [one.names_the_cause() or "CAUSE", one.is_close() or "ESTIMATE", one.alarms and "ALARM"]
        wrong = " ".join(mark for mark in marks if isinstance(mark, str))
        print(f"{one.name:22}{one.cause:24}{one.gain:3.0f}  {one.rule!s:26}{one.estimate or 0:3.0f}  {wrong}")
    print(figures(judged), "missed:", missed_targets(judged))
