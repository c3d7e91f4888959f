"""Scripts for tests/standin/programs/script.cpp, and how their runs are judged, on a GPU or the stand-in."""

from collections import Counter
from dataclasses import dataclass

BLOCKS = "sm__ctas_launched.sum"
COUNT = "smsp__inst_executed_pipe_fp64.sum"
STALLS = ("barrier", "wait", "membar", "drain", "misc", "sleeping")
METRICS = ",".join([BLOCKS, COUNT, *(f"smsp__warps_issue_stalled_{why}.sum" for why in STALLS)])

HOST_KINDS = ("pinned", "registered", "managed")
SEEN_ROUTES = ("direct", "end", "stored")
HIDDEN_ROUTES = ("before", "encoded", "stored_encoded")
# More pinned memory than is looked at around every launch.
BALLAST = "new:ballast:pinned:5000000"


def outcomes(report):
    return [launch["method"] or launch["reason"] for launch in report["launches"]]


def is_whole(launch):
    return not any(launch["grid"])


@dataclass(frozen=True)
class Script:
    steps: str
    options: str = ""
    reasons: frozenset = frozenset()  # for which any launch may go unmeasured
    outcomes: str = ""  # if given, each launch's method or reason
    may_change: bool = False  # the program may be changed, if kprof says so
    changes: bool = False  # kprof must say so

    def kprof_options(self):
        return ["--metrics", METRICS, *self.options.split()]

    def problems(self, reference, output, status, report):
        """`reference` is what the script prints without kprof."""
        errors = [message for message in report["messages"] if message["severity"] == "error"]
        owned_up = status == 1 and {error["code"] for error in errors} == {"memory_changed"}
        if self.changes or (self.may_change and owned_up):
            return [] if owned_up else [f"exit status {status}, with the errors {errors}"]
        if self.may_change and any(message["code"] == "memory_in_doubt" for message in report["messages"]):
            return []
        found = [f"error: {error['text']}" for error in errors]
        if self.outcomes and outcomes(report) != self.outcomes.split():
            found.append(f"the launches are {outcomes(report)}")
        if status != 0:
            found.append(f"exit status {status}")
        if output != reference * max(1, report["totals"]["runs"]):
            found.append("the program was changed")
        ran = Counter(
            tuple(map(int, line.split()[1:])) for line in reference.splitlines() if line[:4] == "ran "
        )
        wholes = [launch for launch in report["launches"] if is_whole(launch)]
        lists_all = "-k" not in self.options
        if lists_all and not wholes and len(report["launches"]) != ran.total():
            found.append(f"{len(report['launches'])} launches are listed, and {ran.total()} ran")
        for launch in report["launches"]:
            name = f"launch {launch['id']} of {launch['kernel']['function']}"
            if not launch["method"]:
                if launch["reason"] not in {*self.reasons, *self.outcomes.split()}:
                    found.append(f"{name} is {launch['reason']}: {launch['explanation']}")
                lists_all = False
                continue
            if is_whole(launch):
                continue
            counted = tuple(launch["metrics"][metric]["value"] for metric in (BLOCKS, COUNT))
            ran[counted] -= 1
            if ran[counted] < 0 or counted[0] != launch["grid"][0]:
                found.append(f"{name}, with the grid {launch['grid'][0]}, has the counts {counted}")
        left = sum(count for _, count in ran.elements())
        if lists_all and wholes and (counted := sum(w["metrics"][COUNT]["value"] for w in wholes)) != left:
            found.append(f"the graphs and ranges count {counted}, and their kernels {left}")
        return found
