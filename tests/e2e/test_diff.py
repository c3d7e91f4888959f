"""kprof diff on recordings: of twin kernels, and of traces beside an edited copy."""

import contextlib
import shutil
import sqlite3
import unittest

from support import RECORDINGS, ROOT, KprofTest, by, messages

RULES = dict(line.split() for line in (ROOT / "tools/samples/twins.txt").read_text().splitlines())
# A word in the name of the first counter.
COUNTERS = {
    "atomics": "atomic_sectors",
    "big_tile": "occupancy",
    "conflicts": "shared_load",
    "divergence": "warp_execution",
    "fp64": "_instructions",
    "matmul": "tensor",
    "registers": "occupancy",
    "roof": "instructions",
    "shared_atomics": "shared_atomic",
    "small_grid": "grid_size",
    "spills": "local",
    "strided": "global_load_sectors",
    "tail": "wave",
}


class Twins(KprofTest):
    def setUp(self):
        super().setUp()
        self.name = self.twins()

    def pairs(self, old, new):
        options = [f"--pair={twin}_{old}={twin}_{new}" for twin in RULES]
        pairs = self.json("diff", self.name, self.name, *options)["pairs"]
        return {p["old"]["kernel"].removesuffix(f"_{old}"): p for p in pairs if p["matched_by"] == "pair"}

    def test_the_known_cause_leads_a_fix_and_its_undoing(self):
        advice = self.json("report", self.name)["advice"]["findings"]
        remarks = {f["rule"] for f in advice if f["saved_ns"] is None}
        for old, new, change in (("faulty", "fixed", "went"), ("fixed", "faulty", "came")):
            pairs = self.pairs(old, new)
            for twin, rule in RULES.items():
                with self.subTest(twin=twin, change=change):
                    first = [(f["rule"], f["change"]) for f in pairs[twin]["findings"][:1]]
                    self.assertEqual(first, [] if rule in remarks else [(rule, change)])
                    if twin in COUNTERS:
                        self.assertIn(COUNTERS[twin], pairs[twin]["explained_by"][0])

    def test_no_cause_is_a_constant_or_points_the_wrong_way(self):
        more_is_better = r"occupancy|activity|efficiency|fill|grid_size|tensor_flops"
        pairs = self.pairs("faulty", "fixed")
        self.assertIn("registers_per_thread", pairs["registers"]["explained_by"])
        self.assertEqual(pairs["harmless_stride"]["explained_by"], [])
        for pair in pairs.values():
            for name in pair["explained_by"]:
                self.assertNotRegex(name, "peak|roof|frequency")
                metric = pair["metrics"][name]
                (self.assertRegex if metric["new"] > metric["old"] else self.assertNotRegex)(
                    name, more_is_better
                )

    def test_the_text_gives_finding_then_bound_then_counters(self):
        pair = ("--pair", "strided_fixed=strided_faulty", "-k", "strided_fixed")
        text = self.kprof("diff", self.name, self.name, *pair, "--fail-if", "duration > +5%", status=1).stdout
        self.assertRegex(
            text,
            r"(?s)>>>\n  New: [^\n]*\[uncoalesced-access\]. Global Load Sectors Per Request 4 -> 32.\n"
            r" +Now, at twins.cuh:121.*Bound by: DRAM.* -> L1.*\n  Global Load Sectors ",
        )
        self.assertNotIn(
            ">>>", self.kprof("diff", self.name, self.name, "--fail-if", "duration > +5%").stdout
        )


class Traces(KprofTest):
    def edited(self, name, *statements):
        """A recording's report, and a copy of it on which the statements were run."""
        old = self.recorded(name)
        shutil.copy(self.folder / old, self.folder / "new.kprof")
        with contextlib.closing(sqlite3.connect(self.folder / "new.kprof")) as database, database:
            for statement in statements:
                database.execute(statement)
        return old, "new.kprof"

    @staticmethod
    def named(kernel):
        return f"kernel IN (SELECT id FROM kernels WHERE short = '{kernel}')"

    def halve(self, which):
        return f"UPDATE trace_work SET end_ns = (start_ns + end_ns) / 2 WHERE {which}"

    def failed(self, reports, gates, *options):
        words = [f"--fail-if={gate}" for gate in gates]
        results = self.json("diff", *reports, *words, *options, status=1)["gates"]
        return {r["condition"]: [breach["name"] for breach in r["breaches"]] for r in results if r["failed"]}

    def test_the_text_names_a_selection(self):
        report = self.recorded("trace-ranges")
        note = "Only the kernels of --kernel-name busy --kernel-name tiny are compared"
        for form in ([], ["--markdown"]):
            self.assertIn(note, self.kprof("diff", report, report, "-k", "busy", "-k", "tiny", *form).stdout)
        self.assertNotIn("Only the kernels", self.kprof("diff", report, report).stdout)

    def test_kernels_are_compared_by_step_however_many_steps_ran(self):
        reports = self.edited(
            "top-known",
            self.halve(self.named("multiply_add")),
            f"DELETE FROM trace_work WHERE {self.named('tiny')}",
            "DELETE FROM trace_work WHERE start_ns > 900e6",
        )
        result = self.json("diff", *reports)
        self.assertLess(result["new"]["steps"], 0.6 * result["old"]["steps"])
        self.assertEqual([row["name"] for row in result["kernels"][:2]], ["multiply_add", "tiny"])
        kernels = by("name", result["kernels"])
        self.assertAlmostEqual(kernels["multiply_add"]["time"]["percent"], -50, delta=1)
        self.assertEqual(kernels["vector_add"]["time"]["verdict"], "noise")
        self.assertEqual(kernels["vector_add"]["new"]["bound"], "dram")
        self.assertIsNone(kernels["tiny"]["new"])
        self.assertEqual((result["total_launches"]["old"], result["total_launches"]["new"]), (4, 3))
        self.assertEqual(result["step_time"]["verdict"], "noise")
        self.assertAlmostEqual(result["wait_time"]["new"] - result["wait_time"]["old"], 67_000, delta=2000)
        self.assertRegex(self.kprof("diff", *reports).stdout, r"-50.0% .* faster .* multiply_add\n")
        whole = self.json("diff", *reports, "--whole-run")
        self.assertLess(by("name", whole["kernels"])["vector_add"]["launches"]["percent"], -40)

        gates = ("duration > +5%", "time > +5%", "launches > +0", "total_duration > +5%", "step_time > +5%")
        self.assertEqual(
            self.failed(reports[::-1], (*gates, "total_launches > 3")),
            {
                "duration > +5%": ["multiply_add"],
                "time > +5%": ["multiply_add", "tiny"],
                "launches > +0": ["tiny"],
                "total_duration > +5%": [None],
                "total_launches > 3": [None],
            },
        )
        self.kprof("diff", *reports, *(f"--fail-if={gate}" for gate in gates))
        self.kprof("diff", *reports[::-1], "-k", "vector_add", "--fail-if", "total_duration > +5%")

    def test_a_side_without_operators_is_pointed_out(self):
        reports = self.edited("top-jax", "UPDATE names SET text = 'x' || text WHERE text LIKE 'Thunk:%'")
        self.assertIn(
            "the new trace has no operators",
            messages(self.json("diff", *reports, "--whole-run"))["operators_missing"],
        )
        self.assertNotIn(
            "operators_missing", messages(self.json("diff", reports[0], reports[0], "--whole-run"))
        )

    def test_ranges_and_operators_are_compared_by_name(self):
        reports = self.edited("top-jax", self.halve("kind = 0"))
        result = self.json("diff", *reports, "--whole-run")
        for row in (by("name", result["ranges"])["jit_step"], result["operators"][0]):
            self.assertAlmostEqual(row["time"]["percent"], -50, delta=1)
        self.assertEqual(
            self.failed(reports[::-1], ("range_time > +50%", "range_launches > +0")),
            {"range_time > +50%": ["jit_step"]},
        )

    def test_a_renamed_kernel_is_paired_on_request(self):
        reports = self.edited(
            "top-known", "UPDATE kernels SET short = 'v2', demangled = 'v2' WHERE short = 'busy'"
        )
        self.assertIn("--pair 'busy=v2'", self.kprof("diff", *reports).stdout)
        paired = by("name", self.json("diff", *reports, "--pair", "busy=v2")["kernels"])["v2"]
        self.assertEqual((paired["old"]["name"], paired["time"]["verdict"]), ("busy", "same"))

    def test_a_step_is_not_compared_with_a_whole_run(self):
        reports = self.edited(
            "top-known",
            "DELETE FROM trace_work WHERE kind = 0 AND (kernel, start_ns) NOT IN "
            "(SELECT kernel, min(start_ns) FROM trace_work GROUP BY kernel)",
        )
        result = self.json("diff", *reports)
        self.assertIn("steps_differ", messages(result))
        self.assertEqual((result["per_step"], result["total_launches"]["old"]), (False, 4000))

    def test_what_cannot_be_compared_is_refused(self):
        trace, empty = self.recorded("top-known"), self.recorded("trace-copies")
        for words, cause in (
            ([RECORDINGS / "profile-v1.kprof"], "is a trace, and"),
            ([empty], "holds no kernel"),
            ([trace, "--fail-if", "registers_per_thread > 1"], "Choose time, launches"),
            ([trace, "--fail-if", "launches > 1us"], "not measured in us"),
            ([trace, "--fail-if", "range_time > +1%"], "no NVTX range"),
            ([trace, "--fail-if", "step_time > +1%", "--whole-run"], "no steps"),
            ([trace, "--metrics", "duration"], "dram_bandwidth"),
            ([trace, "--pair-by-order"], "--pair OLD=NEW"),
            ([trace, "-k", "vector"], "no kernel matched"),
        ):
            self.assertIn(cause, self.kprof("diff", trace, *words, status=2).stderr)


unittest.main()
