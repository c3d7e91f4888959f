"""Advice and source lines, on a recording of tools/samples/twins.cuh."""

import csv
import json
import re
import unittest

from support import REDZONE_CHECK, ROOT, KprofTest, by

SAMPLES = ROOT / "tools/samples"
RULES = dict(line.split() for line in (SAMPLES / "twins.txt").read_text().splitlines())


class Twins(KprofTest):
    def setUp(self):
        super().setUp()
        self.name = self.twins()
        self.report = self.json("report", self.name)
        self.launches = {launch["kernel"]["function"]: launch for launch in self.report["launches"]}
        self.findings = {(f["kernel"]["function"], f["rule"]): f for f in self.report["advice"]["findings"]}

    def value(self, kernel, metric):
        return self.launches[kernel]["metrics"][metric]["value"]

    def test_each_rule_fires_on_the_fault_only_and_estimates_its_gain(self):
        table = (ROOT / "docs/advice.md").read_text()
        for pair, rule in RULES.items():
            self.assertNotIn((f"{pair}_fixed", rule), self.findings)
            estimated = self.findings[f"{pair}_faulty", rule]["percent_of_launches"]
            if pair != "roof":
                measured = 100 * (
                    1 - self.value(f"{pair}_fixed", "duration") / self.value(f"{pair}_faulty", "duration")
                )
                self.assertAlmostEqual(estimated, measured, delta=20, msg=pair)
                self.assertIn(f"| `{pair}` | `{rule}` | {round(estimated)} | {round(measured)} |", table)

    def test_a_fix_that_gains_nothing_ranks_below_those_that_do(self):
        order = list(self.findings)
        harmless = ("harmless_stride_faulty", "uncoalesced-access")
        self.assertFalse(self.findings[harmless]["worth_fixing"])
        self.assertEqual(self.findings[harmless]["capped_by"], "DRAM")
        worth = [order.index(key) for key, finding in self.findings.items() if finding["worth_fixing"]]
        self.assertLess(max(worth), order.index(harmless))

    def test_the_marked_lines_are_blamed(self):
        lines = (SAMPLES / "twins.cuh").read_text().splitlines()
        marks = {mark[1]: line for line in lines if (mark := re.search(r"// blamed: (\w+)", line))}
        self.assertLessEqual({"strided", "conflicts", "divergence", "latency"}, marks.keys())
        for pair, line in marks.items():
            blamed = self.findings[f"{pair}_faulty", RULES[pair]]["source"]["text"]
            self.assertEqual(blamed.partition("//")[0].strip(), line.partition("//")[0].strip(), pair)

    def test_patched_code_counts_what_the_hardware_counts(self):
        for kernel, launch in self.launches.items():
            counted = sum(line["executed"] for line in launch["source"]["lines"])
            self.assertEqual(counted, self.value(kernel, "source_instructions"), kernel)
            self.assertEqual(counted, self.value(kernel, "instructions_executed"), kernel)

    def test_a_stall_is_charged_to_the_load_and_not_to_its_user(self):
        lines = self.launches["strided_faulty"]["source"]["lines"]
        cause, waiter = (
            max(lines, key=lambda line, n=name: line[n]) for name in ("samples", "waiting_samples")
        )
        self.assertEqual(waiter["line"], cause["line"] + 1)
        # A warp touches 32 sectors where 4 would do.
        self.assertEqual(cause["uncoalesced_sectors"], cause["executed"] * 28)

    def test_the_listing_survives_the_loss_of_its_file(self):
        (self.folder / "twins.cuh").unlink()
        options = (
            "report",
            self.name,
            "-k",
            "conflicts_faulty",
            "--page",
            "source",
            "--print-source",
            "cuda,sass",
        )
        self.assertIn("// blamed: conflicts", self.kprof(*options).stdout)
        text = self.kprof(*options, "--csv").stdout
        rows = list(csv.DictReader(line for line in text.splitlines() if not line.startswith("==")))
        totals = {
            sum(int(row["Bank Conflicts"] or 0) for row in rows if row["Kind"] == kind)
            for kind in ("line", "instruction")
        }
        self.assertEqual(totals, {self.value("conflicts_faulty", "source_bank_conflicts")})

    def test_diagnostics_and_sarif_name_the_line(self):
        done = self.kprof(
            "report", self.name, "-k", "strided_faulty", "--diagnostics", "--sarif", "out.sarif"
        )
        self.assertRegex(done.stdout, r"(?m)^\S*twins.cuh:121: warning: .*\[uncoalesced-access\]$")
        sarif = json.loads((self.folder / "out.sarif").read_text())
        (run,) = sarif["runs"]
        result = by("ruleId", run["results"])["uncoalesced-access"]
        self.assertEqual(sarif["version"], "2.1.0")
        self.assertEqual(result["locations"][0]["physicalLocation"]["region"]["startLine"], 121)
        self.assertIn("uncoalesced-access", by("id", run["tool"]["driver"]["rules"]))

    def test_every_sarif_result_has_the_file_and_line_that_github_requires(self):
        for name in ("demo", "torch-full"):
            self.kprof("report", self.recorded(name), "--sarif", "out.sarif")
            (run,) = json.loads((self.folder / "out.sarif").read_text())["runs"]
            self.assertTrue(any("No line" in result["message"]["text"] for result in run["results"]), name)
            for result in run["results"]:
                place = result["locations"][0]["physicalLocation"]
                self.assertRegex(place["artifactLocation"]["uri"], r"(demo|\.cuh?|\.py)$")
                self.assertGreaterEqual(place["region"]["startLine"], 1)


class Autotuning(KprofTest):
    def profile(self, *steps):
        self.fake_gpu()
        self.kprof("-f", "-o", "run", "app", *steps)

    def advised(self, *options, report="run.kprof"):
        """The launches that have findings, and how many were left out."""
        advice = self.json("report", report, *options)["advice"]
        launches = {launch for finding in advice["findings"] for launch in finding["launches"]}
        return sorted(launches), advice["autotuning_launches"]

    def test_builds_that_triton_only_tried_get_no_advice(self):
        trials = [
            step
            for size in (100, 200)
            for step in [f"shared:a:{size}", "launch:FillFunctor"] * 3 + [f"shared:a:{size}"]
        ]
        self.profile(*trials, "launch:b", "shared:a:100")
        self.assertEqual(self.advised(), ([14, 15], 14))
        note = "Left out of the advice as autotuning: 14 launches. -k regex:. advises on all."
        self.assertIn(note, self.kprof("report", "run.kprof").stdout)
        self.assertEqual(self.advised("-k", "regex:."), (list(range(16)), 0))
        self.assertNotIn("autotuning", self.kprof("report", "run.kprof", "-k", "regex:.").stdout)

    def test_a_real_profile_of_triton_has_no_advice_on_the_build_that_lost(self):
        name = self.recorded("tuned-triton")
        # The program's own are the first launch, which draws its input, and its three steps.
        self.assertEqual(self.advised(report=name), ([0, 58, 59, 60], 57))
        lost = {launch["id"] for launch in self.json("report", name)["launches"] if launch["block"][0] == 32}
        first = self.json("report", name, "-k", "regex:.")["advice"]["findings"][0]
        self.assertEqual((set(first["launches"]), len(lost)), (lost, 8))

    def test_nor_do_the_candidates_of_xla(self):
        steps = [REDZONE_CHECK, "launch:candidate", REDZONE_CHECK, "launch:kept"]
        self.profile(*steps)
        self.assertEqual(self.advised(), ([3], 3))
        report = self.json("report", "run.kprof")
        self.assertEqual(report["advice"]["kernel_ns"], report["launches"][3]["metrics"]["duration"]["value"])
        self.assertIn("Left out of the advice as autotuning", self.kprof("app", *steps).stdout)
        self.assertNotIn("autotuning", self.kprof("-k", "regex:.", "app", *steps).stdout)

    def test_diagnostics_and_sarif_say_so_too(self):
        self.profile(REDZONE_CHECK, "launch:candidate", REDZONE_CHECK, "launch:kept")
        note = "Left out of the advice as autotuning: 3 launches. -k regex:. advises on all."
        review = ("report", "run.kprof", "--diagnostics", "--sarif", "out.sarif")
        self.assertIn(f"kprof: note: {note} [autotuning]\n", self.kprof(*review).stdout)
        (run,) = json.loads((self.folder / "out.sarif").read_text())["runs"]
        notifications = [{"level": "note", "message": {"text": note}}]
        self.assertEqual(
            run["invocations"], [{"executionSuccessful": True, "toolExecutionNotifications": notifications}]
        )
        self.assertNotIn("autotuning", self.kprof(*review, "-f", "-k", "regex:.").stdout)
        self.assertNotIn("invocations", (self.folder / "out.sarif").read_text())

    def test_a_users_own_delay_kernel_is_no_sign_of_it(self):
        self.profile("launch:_Z11DelayKernelPf", "launch:a", "launch:_Z11DelayKernelPf")
        self.assertEqual(self.advised(), ([0, 1, 2], 0))


unittest.main()
