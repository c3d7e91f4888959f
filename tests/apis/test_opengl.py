"""--trace opengl; in CI, on Mesa's software renderer."""

import os
import subprocess
import unittest

from support import BUILD, by, require
from traced import ApiTest

PROGRAM = BUILD / "tests/apis/with_opengl"


class OpenGl(ApiTest):
    def check(self, way):
        times = self.trace("opengl", PROGRAM, way)
        clears = 1 if way == "es" else 2
        work = {"glDrawArrays": 6, "glDispatchCompute": 6, "glReadPixels": 6, "glClear": clears}
        self.assertEqual(self.instances("opengl_gpu_sum"), work)
        listed = self.rows("opengl_gpu_trace")
        for name in times.keys() - {"frames"}:
            found = [row["Duration (ns)"] for row in listed if row["Name"] == name]
            # Its own queries are around kprof's.
            self.assertTrue(
                all(ours <= own for ours, own in zip(found, times[name], strict=True)), (found, times)
            )
            # Mesa's timestamps leave a dispatch out, and so show only their own 20 ns.
            if max(times[name]) > 100_000:
                self.assertGreater(sum(found), 0.9 * sum(times[name]), (found, times))
        for row in listed:
            self.assertGreater(row["Start (ns)"], row["API Start (ns)"] - 1e6)
        groups = by("Range", self.rows("opengl_group_sum"))
        self.assertEqual({name: row["Instances"] for name, row in groups.items()}, {"scene": 6, "physics": 6})
        self.assertGreater(groups["scene"]["GPU Time (ns)"], groups["physics"]["GPU Time (ns)"])
        frames = [event["dur"] * 1000 for event in self.perfetto() if event["name"] == "Frame"]
        self.assertAlmostEqual(sum(frames[:5]) / sum(times["frames"]), 1, delta=0.1)
        self.assertEqual(self.rows("opengl_frame_sum")[0]["Frames"], 4 + clears)

    def test_egl(self):
        self.check("egl")

    def test_opengl_es(self):
        self.check("es")

    def test_glx(self):
        read, write = os.pipe()
        self.start(
            "Xvfb", "-displayfd", str(write), "-nolisten", "tcp", pass_fds=[write], stderr=subprocess.DEVNULL
        )
        os.close(write)
        with open(read) as display:
            self.environment["DISPLAY"] = ":" + display.readline().strip()
        self.check("glx")

    def test_a_program_without_opengl_is_unchanged(self):
        done = self.kprof("trace", "--trace", "opengl,osrt", "sh", "-c", "sleep 0.01; echo same")
        self.assertRegex(done.stdout, "(?s)^same\n.*no such OpenGL call was seen")


if __name__ == "__main__":
    require([PROGRAM, "Xvfb"])
    unittest.main()
