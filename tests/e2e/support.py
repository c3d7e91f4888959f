"""Runs the built kprof in a temporary folder, on recordings or on the fake agent of tests/cli."""

import gzip
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RECORDINGS = ROOT / "tests/recordings"
BUILD = Path(os.environ.get("KPROF_BUILD", ROOT / "build"))
MIB = 1 << 20
REDZONE_CHECK = "launch:_ZN15stream_executor3gpu26RedzoneAllocatorKernelImplEPhhmPj"  # of XLA's autotuner


def require(programs=(), modules=()):
    """Ends the test as skipped if something is missing, or as failed where everything must run."""
    missing = [name for name in programs if not shutil.which(name)]
    missing += [name for name in modules if not importlib.util.find_spec(name)]
    if missing:
        print(f"This test needs {', '.join(missing)}; .ci/run lists the packages.")
        sys.exit(1 if os.environ.get("KPROF_SKIP_NOTHING") else 77)


class KprofTest(unittest.TestCase):
    maxDiff = None
    evaluated_reports = {}  # of all tests in the process: a recording with machine code takes seconds

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="kprof-e2e-"))).resolve()
        self.program = BUILD / "bin/kprof"
        self.environment = {**os.environ, "XDG_CACHE_HOME": str(self.folder / "cache")}

    def fake_gpu(self):
        """From here on the program `app` is the fake agent. Returns the variables that make it so."""
        fakes = BUILD / "tests/cli"
        copies = {
            "prefix/bin/kprof": self.program,
            "prefix/bin/app": fakes / "fake_agent",
            "cupti/libnvperf_host.so": fakes / "libfake_cupti.so",
            "driver/libcuda.so.1": fakes / "libfake_driver.so",
        }
        for part in ("agent", "shim", "osrt"):
            copies[f"prefix/lib/kprof/libkprof-{part}.so"] = fakes / "libfake_driver.so"
        for name, original in copies.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(original, self.folder / name)
        self.program = self.folder / "prefix/bin/kprof"
        variables = {
            "PATH": f"{self.program.parent}:{os.environ['PATH']}",
            "KPROF_CUPTI": str(self.folder / "cupti/libnvperf_host.so"),
            "LD_LIBRARY_PATH": str(self.folder / "driver"),
            "FAKE_DRIVER_VERSION": "99000",
        }
        self.environment |= variables
        return variables

    def start(self, *command, env=None, **details):
        details = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            **details,
        }
        process = subprocess.Popen(
            [os.fspath(word) for word in command],
            cwd=self.folder,
            env=self.environment | (env or {}),
            errors="surrogateescape",
            **details,
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def finish(self, process, status=0, text=None):
        out, err = process.communicate(text, timeout=600)
        self.assertEqual(process.returncode, status, f"{process.args}\n{(out or '')[-2000:]}\n{err}")
        return subprocess.CompletedProcess(process.args, status, out, err)

    def execute(self, *command, status=0, **details):
        return self.finish(self.start(*command, **details), status)

    def kprof(self, *words, **details):
        return self.execute(self.program, *words, **details)

    def json(self, *words, **details):
        return json.loads(self.kprof(*words, "--json", **details).stdout)

    def peak_bytes(self, *words):
        """The most memory that kprof, or a child of it, held."""
        process = self.start(self.program, *words, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        self.assertEqual(status, 0, process.stderr.read())
        return usage.ru_maxrss * 1024

    def recorded(self, name, *options):
        """Evaluates a recording, and returns its report's name."""
        report = self.folder / f"{name}.kprof"
        if known := self.evaluated_reports.get((name, options)):
            report.write_bytes(known)
        else:
            self.kprof("--from-stream", RECORDINGS / f"{name}.kstream", "--no-output", "-o", name, *options)
            self.evaluated_reports[name, options] = report.read_bytes()
        return f"{name}.kprof"

    def twins(self):
        """With the source file as it was when it was recorded."""
        (self.folder / "twins.cuh").write_bytes(gzip.decompress((RECORDINGS / "twins.cuh.gz").read_bytes()))
        return self.recorded("twins", "--source-folders", ".", "--import-source", "yes")

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline, "it never happened")
            time.sleep(0.02)


def messages(report):
    return {message["code"]: message["text"] for message in report["messages"]}


def by(column, rows):
    return {row[column]: row for row in rows}
