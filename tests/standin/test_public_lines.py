"""Real command lines of nsys and ncu, with kprof as their first word, do what their authors meant.

The keys of a line in public_lines/, with what holds if one is absent:

  folders, empty_files  What must be there beforehand
  warm_ups              Launches before those of STEPS
  files                 All that it writes; the first is the report, if there is one
  notes                 A part of each line about an option; no other option gets one
  prints, file          A pattern for its output, or for that file
  grids                 Of the kernels in the report: all
  parts                 Of a trace: cuda, nvtx and osrt
  stacks, counters      Whether the report has those: no
  sections, metrics     Some that a profile has
  method                How its launches were measured: by replay within the run
  then                  The script's next line, with words, prints and file
  refusal               A pattern for the error, in place of all the above
"""

import re
import shlex
import tomllib
import unittest
from pathlib import Path

from standin import SCRIPT, StandInTest

# The grids are 1, then 5 and 9 within the profiler's calls and a range, then 13.
STEPS = "set:d:1 sync start push:paddle mix:d stir:d sync pop stop mix:d sync"
ALL_GRIDS = [1, 5, 9, 13]


def lines_of(tool):
    return tomllib.loads((Path(__file__).parent / f"public_lines/{tool}.toml").read_text())["line"]


class PublicLines(StandInTest):
    def files(self):
        found = (path.relative_to(self.folder) for path in self.folder.rglob("*") if path.is_file())
        return {str(path) for path in found if path.parts[0] != "cache"}

    def run_line(self, line, status=0):
        # A profile ends at cudaProfilerStop, so only a line that waits for the profiler's calls gets them.
        waits = line["words"].startswith("profile") or re.search(
            "--profile-from-start (0|no)|-mode range", line["words"]
        )
        steps = [step for step in STEPS.split() if waits or step not in ("start", "stop")]
        app = [SCRIPT, "new:d:device", *["stir:d"] * line.get("warm_ups", 0), *steps]
        words = [part for word in shlex.split(line["words"]) for part in (app if word == "APP" else [word])]
        done = self.kprof(*words, status=status)
        if "prints" in line:
            text = (self.folder / line["file"]).read_text() if "file" in line else done.stdout
            self.assertRegex(text, line["prints"])
        return done

    def check_line(self, line, check_report):
        for folder in line.get("folders", []):
            (self.folder / folder).mkdir(parents=True)
        for name in line.get("empty_files", []):
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).touch()
        before = self.files()
        if "refusal" in line:
            done = self.run_line(line, status=2)
            self.assertRegex(done.stderr, line["refusal"])
            self.assertEqual((done.stdout, self.files()), ("", before))
            return
        done = self.run_line(line)
        self.assertIn("ran 13 ", done.stdout)  # the program reached its end
        self.assertEqual(self.files() - before, set(line.get("files", [])))
        notes = line.get("notes", [])
        for note in notes:
            self.assertEqual(done.stderr.count(note), 1, done.stderr)
        for said in done.stderr.splitlines():
            self.assertTrue("no effect" not in said or any(note in said for note in notes), said)
        if line.get("files", [""])[0].endswith(".kprof"):
            check_report(line, line["files"][0])
        else:
            self.assertIn("prints", line)
        if "then" in line:
            self.run_line(line["then"])

    def check_trace(self, line, name):
        report = self.json("report", name, "--stats", "cuda_gpu_trace")
        grids = [row["GrdX"] for row in report["tables"]["cuda_gpu_trace"]["rows"] if row["GrdX"]]
        self.assertEqual(grids, line.get("grids", ALL_GRIDS))
        parts = [part for part in ("cuda", "nvtx", "osrt") if report["trace"][part]]
        self.assertEqual(parts, line.get("parts", ["cuda", "nvtx", "osrt"]))
        self.assertEqual(report["trace"]["call_stacks"], line.get("stacks", False))
        self.assertEqual(report["trace"]["counters"], line.get("counters", False))

    def check_profile(self, line, name):
        report = self.json("report", name)
        self.assertEqual([launch["grid"][0] for launch in report["launches"]], line.get("grids", ALL_GRIDS))
        self.assertLessEqual(set(line.get("sections", [])), {section["id"] for section in report["sections"]})
        for launch in report["launches"]:
            self.assertIn(launch["method"], [line["method"]] if "method" in line else ["window", "alone"])
            self.assertEqual(bool(launch.get("call_stack")), line.get("stacks", False))
            for metric in line.get("metrics", []):
                self.assertIsNotNone(launch["metrics"][metric]["value"])


def add_tests(tool, check_report):
    for number, line in enumerate(lines_of(tool)):

        def test(self, line=line):
            self.check_line(line, getattr(self, check_report))

        test.__doc__ = line["source"]
        setattr(PublicLines, f"test_{tool}_{number:02}", test)


add_tests("nsys", "check_trace")
add_tests("ncu", "check_profile")

if __name__ == "__main__":
    unittest.main()
