"""Bytes that are not UTF-8, in names, give valid text in every output."""

import csv
import io
import json
import sqlite3
import unittest
from contextlib import closing

from support import RECORDINGS, KprofTest, require

require(modules=["openpyxl"])

ODD, MENDED = "caf\udce9_\uffff", "caf\ufffd_"


class OddNames(KprofTest):
    def text_of(self, name):
        return (self.folder / name).read_bytes().decode()

    def check_outputs(self, name, *tables):
        import openpyxl

        self.kprof("report", name, *tables, "--html", "page", "--xlsx", "book.xlsx")
        self.assertIn(MENDED, self.text_of("page"))
        book = openpyxl.load_workbook(self.folder / "book.xlsx")
        self.assertIn(MENDED, str([list(sheet.values) for sheet in book]))
        for options in ([], ["--csv"], ["--json"]):
            self.kprof("report", name, *tables, *options, "--log-file", "log")
            self.assertIn(MENDED, self.text_of("log"), options)
        return json.loads(self.text_of("log"))

    def check_database(self, name, view):
        """Python refuses to read a text that is not UTF-8."""
        with closing(sqlite3.connect(self.folder / name)) as database:
            self.assertIn(MENDED, str(database.execute(f"SELECT * FROM {view}").fetchall()))
            self.assertIn(MENDED, "".join(database.iterdump()))

    def spoil(self, name, *columns):
        """As an earlier version would have saved it."""
        (self.folder / name).write_bytes((RECORDINGS / name).read_bytes())
        odd = ODD.encode(errors="surrogateescape")
        with closing(sqlite3.connect(self.folder / name)) as database, database:
            for table, column in (place.split(".") for place in columns):
                database.execute(f"UPDATE {table} SET {column} = CAST(? AS TEXT) || {column}", [odd])

    def test_a_live_run(self):
        self.fake_gpu()
        done = self.kprof("-o", "run", "--csv", "app", f"launch:{ODD}", f"notice:0:{ODD}", status=1)
        rows = csv.DictReader(line for line in io.StringIO(done.stdout) if not line.startswith("=="))
        self.assertIn(MENDED, next(rows)["Kernel Name"])
        self.assertIn(MENDED.encode(), done.stderr.encode())
        self.check_database("run.kprof", "v_launches")
        self.assertIn(MENDED, self.check_outputs("run.kprof")["run"]["command"][1])

    def test_an_earlier_versions_profile(self):
        name = "profile-v1.kprof"
        self.spoil(
            name, "kernels.short", "kernels.demangled", "processes.name", "devices.name", "arguments.text"
        )
        self.check_outputs(name)
        self.kprof("merge", "-o", "merged", name)
        self.check_database("merged.kprof", "v_launches")

    def test_an_earlier_versions_trace(self):
        name = "trace-v1.kprof"
        self.spoil(name, "kernels.short", "kernels.demangled", "names.text", "trace_threads.name")
        self.check_outputs(name, "--stats", "cuda_gpu_trace")
        self.kprof("report", name, "--perfetto", "timeline")
        self.assertIn(MENDED, self.text_of("timeline"))

    def test_source_in_a_folder_with_such_a_name_is_shown(self):
        self.twins()
        (self.folder / ODD).mkdir()
        (self.folder / "twins.cuh").rename(self.folder / ODD / "twins.cuh")
        name = self.recorded("twins", "-f", "--source-folders", ODD)
        page = self.kprof("report", name, "--page", "source", "--print-source", "cuda").stdout
        self.assertIn("atomicAdd", page)


unittest.main()
