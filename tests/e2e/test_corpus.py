"""The advice and the diff, judged on recordings of tests/corpus and of PyTorch's own kernels."""

import unittest

import judge
from support import ROOT, KprofTest

LANGUAGES = ("cuda", "triton")
CUDA_WORDS = r"float4|__\w+|nvcc|cub::|\w+\[32\]|cp\.async"


class Corpus(KprofTest):
    def evaluated(self, name, *options):
        return self.json("report", self.recorded(name, *options))

    def pairs(self, half, recordings=LANGUAGES):
        return judge.read(half, [self.evaluated(f"corpus-{half}-{name}") for name in recordings])

    def test_the_half_that_was_tuned_on_meets_the_targets(self):
        self.assertEqual(judge.missed_targets(self.pairs("tuning")), [])

    def test_so_it_does_where_dram_is_faster(self):
        self.assertEqual(judge.missed_targets(self.pairs("tuning", ("cuda-h200", "triton"))), [])

    def test_atomics_at_random_places_of_a_large_table_are_not_called_contended(self):
        for name in ("corpus-tuning-cuda", "corpus-tuning-cuda-h200"):
            findings = self.evaluated(name)["advice"]["findings"]
            contended = [f["kernel"]["function"] for f in findings if f["rule"] == "shared-atomic-contention"]
            self.assertEqual(contended, ["group_totals_faulty"], name)

    def test_no_gain_is_promised_that_dram_may_not_allow(self):
        findings = self.evaluated("corpus-tuning-triton")["advice"]["findings"]
        found = {(f["kernel"]["function"], f["rule"]): f for f in findings}
        registers = found["wide_softmax_fixed", "register-limit"]
        self.assertEqual((registers["capped_by"], registers["worth_fixing"]), ("DRAM", False))

    def test_the_manual_has_the_figures_of_the_half_set_aside(self):
        pairs = self.pairs("aside")
        rows = (ROOT / "docs/advice.md").read_text().partition("| On the half set aside")[2].splitlines()[2:6]
        for row, (name, (count, total)) in zip(rows, judge.figures(pairs).items(), strict=True):
            self.assertIn(f"| {count} of {total}", row)
            self.assertEqual("not met" in row, name in judge.missed_targets(pairs), row)

    def test_the_known_cause_leads_each_diff(self):
        pairs = {pair.name: pair for pair in self.pairs("tuning")}
        for language in LANGUAGES:
            report = self.recorded(f"corpus-tuning-{language}")
            names = {launch["kernel"]["function"] for launch in self.json("report", report)["launches"]}
            options = [f"--pair={name}_faulty={name}_fixed" for name in pairs if f"{name}_fixed" in names]
            found = [
                pair
                for pair in self.json("diff", report, report, *options)["pairs"]
                if pair["matched_by"] == "pair"
            ]
            self.assertEqual(len(found), len(options))
            for compared in found:
                pair = pairs[compared["old"]["kernel"].removesuffix("_faulty")]
                with self.subTest(pair.name):
                    if pair.name == "merge_checkpoints":  # its passes write as much as they read
                        self.assertEqual(compared["explained_by"][0], "l2_bytes")
                    elif pair.estimate is None:  # a remark on rereads, which only the counters can show
                        self.assertRegex(compared["explained_by"][0], "dram_read_bytes|global_load_sectors")
                    else:
                        rule = compared["findings"][0]["rule"]
                        self.assertEqual(judge.CAUSES.get(rule, rule), pair.cause)

    def test_triton_is_advised_in_its_own_terms(self):
        findings = self.evaluated("corpus-tuning-triton")["advice"]["findings"]
        for finding in findings:
            self.assertNotRegex(finding["change"], CUDA_WORDS)
        spills = next(finding for finding in findings if finding["rule"] == "spills")
        self.assertIn("num_warps", spills["change"])

    def test_a_librarys_caller_is_told_only_what_it_can_change(self):
        report = self.evaluated("torch-full", "--set", "full", "--metrics", "from_library")
        self.assertEqual({launch["metrics"]["from_library"]["value"] for launch in report["launches"]}, {1})
        self.assertTrue(report["advice"]["findings"])
        for finding in report["advice"]["findings"]:
            self.assertNotRegex(finding["change"], f"{CUDA_WORDS}|thread|register|shared memory|warp")

    def test_the_default_set_is_silent_on_no_faulty_kernel(self):
        report = self.evaluated("corpus-tuning-cuda", "--set", "basic")
        rules = {finding["kernel"]["function"]: finding["rule"] for finding in report["advice"]["findings"]}
        faulty = {launch["kernel"]["function"] for launch in report["launches"]}
        self.assertLessEqual({name for name in faulty if name.endswith("_faulty")}, rules.keys())
        for kernel in ("dequantise", "hgemm", "springs", "sparsemax", "structure_factor"):
            self.assertEqual(rules[f"{kernel}_faulty"], "saturated-unit", kernel)


unittest.main()
