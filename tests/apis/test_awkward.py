"""Programs that end, fork, unload or share in awkward ways are unchanged, and their work is counted once."""

import signal
import sys
import time
import unittest
from pathlib import Path

from support import BUILD, by, messages, require
from traced import ApiTest


class Awkward(ApiTest):
    def check(self, api, scenario, timed, untimed=0, status=0):
        command = [sys.executable, Path(__file__).parent / f"awkward_{api}.py", scenario]
        with self.subTest(f"{api} {scenario}"):
            bare = self.execute(*command, status=status)
            began = time.monotonic()
            done = self.kprof("trace", "-t", api, "-f", "-o", "run", "--no-output", *command, status=status)
            self.assertLess(time.monotonic() - began, 50, "it waited for the agent in vain")
            self.assertEqual(done.stdout, bare.stdout)
            self.assertEqual(sum(self.instances(f"{api}_gpu_sum").values()), timed)
            warning = messages(self.json("report", "run.kprof")).get("untimed_work", "0 ")
            self.assertEqual(int(warning.split()[0]), untimed)

    def test_both(self):
        for api in ("opencl", "opengl"):
            self.check(api, "terminated", 3, 1, -signal.SIGTERM)
            self.check(api, "forked", 5)

    def test_opencl(self):
        self.check("opencl", "unloaded", 4)
        self.check("opencl", "out_of_order", 6, 1)
        self.check("opencl", "references", 5)

    def test_opengl(self):
        self.check("opengl", "unloaded", 21)
        self.check("opengl", "own_names", 101)
        self.check("opengl", "core_retry", 2)
        self.check("opengl", "core_deleted_buffer", 1)
        self.check("opengl", "ended_thread", 4)
        self.check("opengl", "failed_list", 2)

    def test_frames_are_of_each_window(self):
        self.check("opengl", "two_windows", 0)
        (row,) = self.rows("opengl_frame_sum")
        self.assertEqual(row["Frames"], 6)
        self.assertGreater(row["Min (ns)"], 50e6)

    def test_groups_are_of_each_context(self):
        self.check("opengl", "groups", 0)
        groups = by("Range", self.rows("opengl_group_sum"))
        for column in ("Total Time (ns)", "GPU Time (ns)"):
            self.assertGreater(groups["long"][column], max(0.19e9, groups["short"][column]))


if __name__ == "__main__":
    require([BUILD / "tests/apis/with_opencl", BUILD / "tests/apis/with_opengl"])
    unittest.main()
