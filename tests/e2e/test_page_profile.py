"""A profile's page in Chromium."""

import re
import sqlite3
import unittest

from browser import ActionChains, Keys, PageTest
from support import RECORDINGS

# The fake agent's launches take as many nanoseconds as they have blocks.
SHAPES = ["launch:one_shape:50", "launch:many_shapes:40", "launch:many_shapes:35", "launch:small:25"]


class Profile(PageTest):
    def kernels(self):
        return self.texts("#kernels a.row")

    def filter(self, text):
        self.one("#kernels input").send_keys(text)

    def traffic(self, path):
        return self.texts(f'[data-path="{path}"] .fact')

    def metric(self, label):
        return next(row.split("\t")[1] for row in self.texts(".flow tr") if row.startswith(f"{label}\t"))

    def test_the_memory_chart_has_local_and_atomic_traffic(self):
        self.open("report", self.twins(), at="kernel=spills_faulty")
        self.assertEqual(self.traffic("Local"), ["↑ 3.46 GB", "↓ 3.46 GB"])
        self.press("atomics_faulty", "#kernels")
        self.assertEqual(self.traffic("Atomic"), ["↕ 33.6 MB"])
        self.assertEqual(self.traffic("Local"), ["↑ 0 B", "↓ 0 B"])

    def test_the_memory_chart_has_asynchronous_copies(self):
        self.open(
            "--from-stream",
            RECORDINGS / "corpus-tuning-triton.kstream",
            "-k",
            "dense_layer_fixed",
            "--section",
            "memory-global",
        )
        self.assertIn("cp.async asked for 806 MB", self.traffic("Global"))
        self.assertEqual(self.traffic("Local"), ["↑ n/a", "↓ n/a"])
        self.assertIn("For the rest: profile with --section speed-of-light,memory-", self.text("#kernel"))

    def test_bulk_copies_are_shown_and_timed_launches_count(self):
        report = self.recorded("torch-full")
        self.open("report", report)
        self.assertEqual(self.traffic("Of that, bulk (TMA)"), ["↑ 201 MB", "↓ 16.8 MB"])
        ranking = self.json("report", report, "--page", "summary")["ranking"]
        self.assertEqual(
            [(row["Share"], row["Launches"]) for row in self.rows("#kernels")],
            [(f"{row['percent']:.1f}%", str(row["launches"])) for row in ranking],
        )
        self.assertIn("1 launch was measured; 200 were only counted and timed", self.text("#kernel"))

    def test_the_roofline_has_no_l1_dot_where_bulk_copies_pass_by_its_count(self):
        def levels():
            dots = self.all('[aria-label="Roofline"] .dot')
            return [dot.get_attribute("data-tip").split(":")[0] for dot in dots]

        alone = ["--from-stream", RECORDINGS / "torch-full.kstream", "--section", "roofline"]
        for words in (["report", self.recorded("torch-full")], alone):
            self.open(*words, at="kernel=nvjet_sm90_hsh_128x256_64x4_2x1_v_bz_coopA_bias_TNN")
            self.assertEqual(levels(), ["DRAM", "L2"])
            self.assertIn("L1 has no dot: its count leaves out bulk (TMA) copies", self.text("#kernel"))
            self.press("reduce_kernel", "#kernels")
            self.assertEqual(levels(), ["DRAM", "L2", "L1"])
            self.assertNotIn("L1 has no dot", self.text("#kernel"))

    def test_the_summary_keeps_advice_that_its_kernel_lacks(self):
        self.open("report", self.recorded("torch-full"))
        self.assertRegex(
            self.text("#summary"), r"bound by the tensor cores\. It is a library's: try a larger batch"
        )
        self.open("report", self.twins())
        self.assertEqual(self.all("#summary li:has(a) .faint"), [])

    def test_source_folders_are_said_to_come_too_late_for_a_saved_report(self):
        self.open("report", self.recorded("demo"), "--source-folders", ".")
        self.assertIn("--source-folders has no effect on a saved report", self.text("body"))

    def test_a_kernel_leads_to_the_line_that_launched_it_and_that_to_its_kernels(self):
        self.open("report", self.recorded("ranges"))
        line = self.text("#origins a")
        self.assertRegex(line, r"^\w+\.cuh?:\d+ in ")
        self.press(line, "#origins")
        self.assertTrue(self.text("tr.group").startswith(line))
        self.assertIn(f"only in {line}", self.text("#kernel"))
        self.assertEqual(self.text('#kernels [aria-current="true"] a'), "busy")

    def test_a_kernels_shapes_are_summed_and_its_share_is_shown(self):
        self.fake_gpu()
        self.open("app", *SHAPES)
        self.assertEqual(self.kernels(), ["many_shapes", "one_shape", "small"])
        top = self.rows("#kernels")[0]
        self.assertEqual((top["Share"], top["Time"], top["Launches"]), ("50.0%", "75 ns", "2"))
        self.assertEqual([row["Time"] for row in self.rows("#shapes")], ["40 ns", "35 ns"])
        self.press("grid 35", "#shapes")
        self.assertEqual(self.metric("Duration"), "35 ns")
        self.assertEqual(self.all("#selection"), [])

    def test_a_kernel_has_its_operator_and_a_grouping_says_what_it_leaves_out(self):
        self.fake_gpu()
        self.kprof("-o", "run", "app", *SHAPES, "tally:small:3")
        with sqlite3.connect(self.folder / "run.kprof") as database:
            database.executescript(
                """INSERT INTO names VALUES (1, 'aten::mm');
                INSERT INTO scopes VALUES (1, 0, 0, 1, 0, 1);
                INSERT OR REPLACE INTO launch_origins VALUES (0, 1, 0), (1, 1, 0);"""
            )
        self.open("report", "run.kprof", at="filter=aten::mm")
        self.assertEqual(self.kernels(), ["many_shapes", "one_shape"])
        operators = [text.split(" · ")[0] for text in self.texts("#kernels .below")]
        self.assertEqual(operators, ["53% of it: aten::mm", "aten::mm"])
        self.press("By NVTX range")
        self.assertRegex(self.text("#kernels p"), "The 3 launches that .* not the run's ranking")

    def test_set_up_is_listed_last_and_has_no_share(self):
        self.fake_gpu()
        self.open("app", "launch:prepare:900", *["launch:first:30", "launch:second:10"] * 20)
        rows = self.rows("#kernels")
        self.assertEqual([row["Share"] for row in rows], ["75.0%", "25.0%", "n/a"])
        self.assertEqual(
            (rows[2]["Kernel"], rows[2]["Time"]), ("prepare\nSet-up or ending: not ranked", "900 ns")
        )

    def test_a_selection_is_named_with_its_part_of_the_report(self):
        self.fake_gpu()
        self.kprof("-o", "run", "app", *SHAPES)
        self.open("report", "run.kprof", "-k", "small")
        self.assertIn(
            "--kernel-name small. It has 1 of the report's 4 launches, and 16.7% of their 150 ns",
            self.text("#selection"),
        )
        self.assertEqual(self.rows("#kernels")[0]["Of selected"], "100.0%")
        self.kprof("-o", "part", "-k", "small", "app", *SHAPES)
        self.open("report", "part.kprof")
        self.assertIn("1 of the 4 launches that the program made", self.text("#selection"))

    def test_times_stay_without_their_section_and_hints_give_what_they_promise(self):
        report = self.twins()
        for words in (["report", report], ["--from-stream", RECORDINGS / "twins.kstream"]):
            self.open(*words, "--section", "roofline")
            self.assertEqual(self.rows("#kernels")[0]["Time"], "1.85 ms")
        hint = re.search(r"Memory: profile with (--section \S+)\.", self.text("#kernel"))[1]
        self.open("--from-stream", RECORDINGS / "twins.kstream", *hint.split())
        self.assertNotIn("n/a", self.text(".memory"))
        self.assertNotIn("For the rest", self.text("#kernel"))
        self.open("--from-stream", RECORDINGS / "twins.kstream", "--section", "source")
        self.assertIn("profile again with --source-folders", self.text("#kernel"))

    def test_a_blank_has_its_reason_and_unchecked_rules_are_named(self):
        self.open("report", self.recorded("ranges"), at="by=range")
        groups = self.texts("tr.group")
        self.assertTrue(any("inner" in group for group in groups), groups)
        self.assertTrue(all(group.endswith("no ranked launch") for group in groups), groups)
        self.assertEqual({row["Time"] for row in self.rows("#kernels")}, {"n/a"})
        self.assertRegex(self.tip_of(self.one("#kernels td.number span")), r"No value: \w+ \w+")
        report = self.recorded("demo")
        self.open("report", report)
        self.press(next(text for text in self.texts("summary") if text.endswith("rules were not checked")))
        self.assertIn("Global accesses are not coalesced: it needs other sections", self.text("#kernel"))
        self.open("--from-stream", RECORDINGS / "twins.kstream", "--section", "speed-of-light")
        self.assertRegex(self.text("#kernels"), r"No finding from \d of \d\d rules")

    def test_the_address_keeps_the_kernel_the_filter_and_the_order(self):
        self.open("report", self.twins())
        self.assertEqual(self.kernels()[:2], ["atomics_faulty", "spills_faulty"])
        self.filter("conflicts_")
        self.assertEqual(self.text("#kernel h2"), "conflicts_faulty")
        self.press("Time", "#kernels")
        self.press("Time", "#kernels")
        self.press("conflicts_faulty", "#kernels")
        self.press("conflicts_fixed", "#kernels")
        self.reload()
        self.assertEqual(self.kernels(), ["conflicts_fixed", "conflicts_faulty"])
        self.assertEqual(self.text("#kernel h2"), "conflicts_fixed")
        self.browser.back()
        self.assertEqual(self.text("#kernel h2"), "conflicts_faulty")
        self.browser.back()
        self.browser.back()
        self.assertEqual(self.kernels(), ["conflicts_faulty", "conflicts_fixed"])
        self.filter("x")
        self.assertEqual(self.text("#kernel"), "")

    def test_a_click_brings_the_kernel_into_view_and_advice_leads_to_its_line(self):
        self.open("report", self.twins())
        for width, name in ((400, "fp64_faulty"), (1366, "strided_faulty")):
            self.resize(width)
            self.script("scrollTo(0, 2000)")
            self.press(name, "#kernels")
            self.assertEqual(self.text("#kernel h2"), name)
            self.assertTrue(self.is_in_view(self.one("#kernel h2")))
            self.assertTrue(self.is_in_view(self.one(".finding b")))
        self.press("twins.cuh:", ".finding")
        line = self.one('.source [aria-current="true"] .code')
        self.assertIn("// blamed: strided", line.text)
        self.assertTrue(self.is_in_view(line))
        self.assertRegex(
            self.text('.source [aria-current="true"] .counts'),
            r"^stall: long scoreboard .* [\d,]+ excess sectors",
        )
        self.press("Open the kernel")
        self.assertEqual(self.text("#kernel h2"), "atomics_faulty")

    def test_the_keyboard_opens_a_kernel_with_all_its_charts(self):
        self.open("report", self.twins())
        self.filter("strided_")
        for _ in range(9):
            self.type(Keys.TAB)
        self.type(Keys.ENTER)
        self.assertIn("kernel=strided_faulty", self.browser.current_url)
        for text in (
            "Global accesses are not coalesced",
            "// blamed: strided",
            "Long Scoreboard",
            "FP32 peak",
        ):
            self.assertIn(text, self.text("#kernel"))
        self.assertEqual(len(self.all("#kernel .curves svg")), 3)
        self.type(Keys.ARROW_DOWN)
        self.assertEqual(self.text("#kernel h2"), "strided_fixed")

    def test_one_launch_among_many_opens_beside_the_spread_of_all(self):
        self.fake_gpu()
        # Each counter is the grid, plus 100 for each thread.
        steps = [f"launch:work:1:{thread}" for thread in (1, 0, 4, 2, 3)]
        self.open("-k", "work", "--metrics", "duration", "app", *steps)
        self.assertIn("From 1 ns to 401 ns, with a median of 201 ns", self.text("#launches"))
        self.assertIn("medians of 5 launches", self.text("#basis"))
        self.assertEqual(self.metric("duration"), "201 ns")
        self.press("Slowest")
        self.assertIn("launch 3 of 5", self.text("#basis"))
        self.press("Next")
        self.press("Next")
        self.reload()
        self.assertEqual(self.metric("duration"), "301 ns")
        chart = self.one("#launches svg")
        self.script("arguments[0].scrollIntoView({block: 'center'})", chart)
        ActionChains(self.browser).move_to_element_with_offset(
            chart, -chart.size["width"] * 0.4, 0
        ).click().perform()
        self.assertEqual(self.metric("duration"), "101 ns")

    def test_ten_thousand_launches_make_a_small_page_of_few_elements(self):
        self.fake_gpu()
        self.open("app", *(f"many:10:kernel{n}" for n in range(1000)))
        self.assertEqual(len(self.kernels()), 200)
        self.assertLess(self.script("return document.querySelectorAll('*').length"), 6000)
        self.assertLess(self.page.stat().st_size, 4e6)
        self.press("Next")
        self.press("Next")
        self.assertIn("the page has no more of launch 2 of 10", self.text("#basis"))
        self.assertEqual(self.text("#values"), "")
        self.press("Slowest")
        self.assertEqual(self.metric("Duration"), "1 ns")
        self.press("Show more", "#kernels")
        self.assertEqual(len(self.kernels()), 1000)


unittest.main()
