"""Saved reports: workbooks, the examples of the manual, and files that are not what they seem."""

import re
import shutil
import sqlite3
import sys
import unittest
from contextlib import closing

from support import RECORDINGS, REDZONE_CHECK, ROOT, KprofTest, require

require(modules=["openpyxl", "pandas"])

RELEASED = RECORDINGS / "profile-v1.kprof"


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/reports.md").read_text(), re.DOTALL)


class Exports(KprofTest):
    def workbook(self, *words):
        import openpyxl

        self.kprof("--xlsx", "out.xlsx", *words)
        book = openpyxl.load_workbook(self.folder / "out.xlsx")
        return {sheet.title: list(sheet.rows) for sheet in book}

    def test_a_report_of_version_1_opens_whole_and_unchanged(self):
        shutil.copy(RELEASED, self.folder / "old.kprof")
        report = self.json("report", "old.kprof")
        counts = [launch["metrics"]["smsp__inst_executed.sum"]["value"] for launch in report["launches"]]
        self.assertEqual(counts, [16, 48])
        self.assertEqual((self.folder / "old.kprof").read_bytes(), RELEASED.read_bytes())
        trace = self.json("report", RECORDINGS / "trace-v1.kprof")
        self.assertEqual(
            [row["Instances"] for row in trace["tables"]["cuda_gpu_kern_sum"]["rows"]], [7, 101, 30]
        )

    def test_a_bad_report_is_named_and_left_alone(self):
        shutil.copy(RELEASED, self.folder / "newer.kprof")
        with closing(sqlite3.connect(self.folder / "newer.kprof")) as database:
            database.execute("PRAGMA user_version = 99")
        (self.folder / "short.kprof").write_bytes(RELEASED.read_bytes()[:40000])
        (self.folder / "text.kprof").write_text("launches\n" * 100)
        for name, cause in {
            "newer": "version 99",
            "short": "it is truncated",
            "text": "not a kprof report",
        }.items():
            path = self.folder / f"{name}.kprof"
            before = path.read_bytes()
            for words in (["report", path], ["diff", RELEASED, path], ["merge", "-o", "all", path]):
                self.assertRegex(self.kprof(*words, status=2).stderr.replace(str(path), ""), cause)
            self.assertEqual(path.read_bytes(), before)

    def test_a_workbook_says_that_its_advice_leaves_out_autotuning(self):
        self.fake_gpu()
        sheets = self.workbook("app", REDZONE_CHECK, "launch:candidate", REDZONE_CHECK, "launch:kept")
        self.assertEqual({row[0].value for row in sheets["advice"][1:]}, {"kept"})
        texts = {code.value: text.value for _, code, text, _ in sheets["messages"]}
        self.assertEqual(texts["autotuning"], "Left out of the advice as autotuning: 3 launches.")

    def test_a_workbook_has_a_sheet_of_numbers_for_each_section(self):
        name = self.recorded("demo")
        report, sheets = self.json("report", name), self.workbook("-i", name)
        for section in report["sections"]:
            header, *rows = sheets[section["id"]]
            self.assertEqual(len(rows), len(report["launches"]))
        header, *rows = sheets["speed-of-light"]
        column = [cell.value for cell in header].index("Duration (ns)")
        durations = [launch["metrics"]["duration"]["value"] for launch in report["launches"]]
        self.assertEqual([row[column].value for row in rows], durations)

    def test_a_workbook_of_a_trace_has_its_tables(self):
        header, *rows = self.workbook("-i", self.recorded("trace-ranges"))["cuda_gpu_kern_sum"]
        self.assertEqual([row[2].value for row in (header, *rows)], ["Instances", 7, 101, 30])

    def test_a_name_stays_text_in_a_workbook(self):
        self.fake_gpu()
        cells = [
            cell for rows in self.workbook("app", "launch:=1+1").values() for row in rows for cell in row
        ]
        self.assertEqual({cell.data_type for cell in cells if cell.value == "=1+1"}, {"s"})

    def test_a_name_stays_text_in_markdown(self):
        self.fake_gpu()
        for name, grid in (("old", 1), ("new", 9)):
            self.kprof("-o", name, "app", f"launch:a|b`<i>*c*:{grid}")
        text = self.kprof("diff", "old.kprof", "new.kprof", "--markdown").stdout
        self.assertIn(r"| `` a\|b`<i>*c* `` |", text)

    def test_an_unwritable_export_stops_the_run_before_it_starts(self):
        self.fake_gpu()
        for option in ("--html", "--xlsx", "--sarif", "--log-file", "-o"):
            self.assertIn("no/such", self.kprof(option, "no/such/file", "app", "touch:ran", status=2).stderr)
        self.assertFalse((self.folder / "ran").exists())

    def test_a_failed_export_keeps_the_earlier_file(self):
        name = self.twins()
        for option in ("--html", "--xlsx", "--sarif"):
            (self.folder / "out").write_text("earlier")
            script = 'trap "" XFSZ; ulimit -f 4; exec "$@"'
            done = self.execute(
                "sh", "-c", script, "sh", self.program, "report", name, option, "out", status=2
            )
            self.assertIn("cannot write", done.stderr)
            self.assertEqual((self.folder / "out").read_text(), "earlier")

    def test_the_manuals_examples_run(self):
        (self.folder / self.twins()).rename(self.folder / "run.kprof")
        with closing(sqlite3.connect(self.folder / "run.kprof")) as database:
            slowest, advice = (database.execute(query).fetchall() for query in examples("sql"))
        self.assertEqual(slowest[0][:2], ("atomics_faulty", 1))
        self.assertEqual(advice[0][:2], ("atomics_faulty", "atomic-contention"))
        (script,) = examples("python")
        self.assertRegex(self.execute(sys.executable, "-c", script).stdout, r"strided_faulty +\d")


unittest.main()
