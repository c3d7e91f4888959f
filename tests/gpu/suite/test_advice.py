"""Advice against what the fixes really gain, on the pairs of tools/samples/twins.cuh."""

import re
import sys
from pathlib import Path

import judge

from suite.harness import GpuTest, Stage
from suite.run import name_of, value_of

SAMPLES = Path(__file__).resolve().parents[3] / "tools/samples"
CORPUS = Path(judge.__file__).parent
RULES = dict(line.split() for line in (SAMPLES / "twins.txt").read_text().splitlines())
HARMLESS = "harmless_stride"
TOLERANCE = 20  # points of a launch's time


def finding_of(run, kernel, rule):
    findings = run.report["advice"]["findings"]
    return next((f for f in findings if f["kernel"]["function"] == kernel and f["rule"] == rule), None)


def marked_lines():
    """The line that each pair's advice must name."""
    lines = enumerate((SAMPLES / "twins.cuh").read_text().splitlines(), 1)
    return {mark[1]: number for number, text in lines if (mark := re.search(r"// blamed: (\w+)", text))}


class OnHopper(GpuTest):
    stage = Stage.ALONE

    def setUp(self):
        super().setUp()
        if self.setup.gpu.architecture != 90:
            self.skipTest("the kernels are sized for the limits of sm_90")


class Advice(OnHopper):
    def test_twins(self):
        run = self.profile(["--set", "full"], self.command("twins"))
        self.expect_exit(run)
        self.expect_outcomes(run.launches, ["duration"])
        if not self.expect_equal(len(run.launches), 2 * len(RULES), "launches") or self.problems:
            return
        self.expect_equal(run.report["advice"]["unchecked"], [], "unchecked rules")
        found = {pair: finding_of(run, f"{pair}_faulty", rule) for pair, rule in RULES.items()}
        for pair, rule in RULES.items():
            self.expect(found[pair], f"{rule} is silent on {pair}_faulty")
            self.expect(not finding_of(run, f"{pair}_fixed", rule), f"{rule} fires on {pair}_fixed")
        if not self.problems:
            self.check_estimates(run, found)
            self.check_lines(found)

    def check_estimates(self, run, found):
        time = {name_of(launch): value_of(launch, "duration") for launch in run.launches}
        measured = {pair: 100 * (1 - time[f"{pair}_fixed"] / time[f"{pair}_faulty"]) for pair in RULES}
        estimated = {pair: found[pair]["percent_of_launches"] or 0 for pair in RULES}
        rows = {
            pair: f"{pair}: {estimated[pair]:.0f}% estimated, {measured[pair]:.0f}% measured"
            for pair in RULES
        }
        (self.folder / "estimates.txt").write_text("\n".join(rows.values()) + "\n")

        misses = [pair for pair in RULES if abs(estimated[pair] - measured[pair]) > TOLERANCE]
        missed_rules = {RULES[pair] for pair in misses}
        self.expect(
            4 * len(missed_rules) <= len(set(RULES.values())), "; ".join(rows[pair] for pair in misses)
        )

        self.expect(abs(measured[HARMLESS]) < 5 and not found[HARMLESS]["worth_fixing"], rows[HARMLESS])
        order = run.report["advice"]["findings"]
        for pair in RULES.keys() - {HARMLESS, "roof"}:
            self.expect(
                order.index(found[pair]) < order.index(found[HARMLESS]), f"{HARMLESS} ranks above {pair}"
            )

    def check_lines(self, found):
        for pair, line in marked_lines().items():
            source = found[pair]["source"]
            place = source and (Path(source["file"]).name, source["line"])
            self.expect_equal(place, ("twins.cuh", line), f"the line blamed in {pair}_faulty")


class AdviceAfterTuning(GpuTest):
    stage = Stage.QUIET
    needs_modules = ("torch", "triton")

    def test_only_the_programs_own_launches_get_any(self):
        run = self.profile([], self.command("with_brief_tuning.py"))
        self.assertTrue(self.expect_exit(run), run.said())
        launches = [launch["id"] for launch in run.launches]
        own = {launches[0], *launches[-3:]}
        advice = run.report["advice"]
        advised = {launch for finding in advice["findings"] for launch in finding["launches"]}
        self.expect(advised <= own, f"the launches {advised} have advice, and the program's own are {own}")
        self.expect_equal(advice["autotuning_launches"], len(launches) - len(own), "launches left out")


class Corpus(OnHopper):
    """Only the half that was tuned on is held to the targets; the other's recordings are kept."""

    needs_modules = ("torch", "triton")

    def record(self, half):
        commands = {
            "cuda": self.command(f"corpus_{half}"),
            "triton": [sys.executable, CORPUS / half / "triton_pairs.py"],
        }
        reports = []
        for language, command in commands.items():
            options = ["--set", "full", "--profile-from-start", "off"]
            run = self.profile([*options, "--save-stream", f"corpus-{half}-{language}.kstream"], command)
            self.expect_exit(run)
            self.expect_outcomes(run.launches, ["duration"])
            reports.append(run.report)
        return reports

    def test_the_tuning_half_meets_the_targets(self):
        pairs = judge.read("tuning", self.record("tuning"))
        alarms = {pair.name: pair.alarms for pair in pairs if pair.alarms}
        self.expect_equal(judge.missed_targets(pairs), [], f"missed targets, with false alarms {alarms}")

    def test_the_half_set_aside_runs(self):
        self.record("aside")
