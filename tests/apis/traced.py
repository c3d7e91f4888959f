"""Runs a program that prints its own calls, times and what it saw, with kprof and without."""

import json

from support import KprofTest


class ApiTest(KprofTest):
    def trace(self, api, *command, unseen=()):
        """Checks that the program is unchanged and its calls counted. Returns its own times."""
        bare = json.loads(self.execute(*command).stdout)
        done = self.kprof("trace", "--trace", api, "-o", "run", "--no-output", *command)
        own = json.loads(done.stdout)
        self.assertEqual(own["seen"], bare["seen"])
        self.assertNotIn("kprof:", done.stderr)
        calls = {name: count for name, count in own["calls"].items() if name not in unseen}
        self.assertEqual({row["Name"]: row["Num Calls"] for row in self.rows(f"{api}_api_sum")}, calls)
        return own["times"]

    def rows(self, table, *words):
        return self.json("report", "run.kprof", "--stats", table, *words)["tables"][table]["rows"]

    def instances(self, table, *words):
        return {row["Name"]: row["Instances"] for row in self.rows(table, *words)}

    def perfetto(self):
        self.kprof("report", "run.kprof", "--perfetto", "timeline")
        return json.loads((self.folder / "timeline").read_text())["traceEvents"]
