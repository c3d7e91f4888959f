"""The CPU on a trace's page, in Chromium."""

import unittest

from browser import PageTest
from sampled import BUSY, SampledTest


class Page(PageTest, SampledTest):
    def widths(self):
        return self.script(
            """const whole = document.querySelector(".flame > div").offsetWidth;
            return Object.fromEntries([...document.querySelectorAll(".flame button")]
              .map((box) => [box.innerText, box.offsetWidth / whole]));"""
        )

    def test_the_flame_graph_has_the_tables_shares_and_zooms(self):
        self.record("--sample", BUSY)
        shares = {
            row["Function"].strip(): row["Time (%)"] / 100 for row in SampledTest.rows(self, "cpu_top_down")
        }
        self.open("report", "run.kprof")
        self.assertAlmostEqual(self.widths()["planted::light"], shares["planted::light"], delta=0.005)
        self.press("planted::light", ".flame")
        self.assertAlmostEqual(self.widths()["planted::light"], 1, delta=0.005)
        self.assertNotIn("planted::heavy", self.widths())
        self.browser.refresh()
        self.assertNotIn("planted::heavy", self.widths())
        self.press("Show all", "#native")
        self.assertAlmostEqual(self.widths()["planted::heavy"], shares["planted::heavy"], delta=0.005)

    def test_the_timeline_has_each_threads_states_and_the_use_of_the_cpu(self):
        own = self.record("--cpuctxsw", BUSY, "waits")
        self.open("report", "run.kprof")
        titles = self.script(
            "return [...document.querySelectorAll('.pane span')].map((node) => node.textContent)"
        )
        self.assertIn(f"State of thread {own['child']} (child) in process {own['child']}", titles)
        self.assertTrue(any("cores, this program" in title for title in titles), titles)
        self.assertEqual(self.all(".flame"), [])


if __name__ == "__main__":
    unittest.main()
