"""Runs the built kprof, with its real agent and shim, on the stand-in driver."""

import json
import os

from support import BUILD, KprofTest

SCRIPT = BUILD / "libexec/kprof/script"
STANDIN = BUILD / "tests/standin"


class StandInTest(KprofTest):
    def setUp(self):
        super().setUp()
        self.program = os.environ.get("KPROF_UNDER_TEST", self.program)
        self.environment |= {
            "LD_LIBRARY_PATH": str(STANDIN / "lib"),
            "KPROF_CUPTI": str(STANDIN / "cupti/libnvperf_host.so"),
        }

    def system(self, **settings):
        """Describes the GPU: README.md lists the settings."""
        self.environment |= {f"STANDIN_{name.upper()}": str(value) for name, value in settings.items()}

    def profile(self, options, steps, command=()):
        """Returns the finished process and the report."""
        process = self.start(
            self.program, *command, "--json", "--log-file", "log", *options, SCRIPT, *steps.split()
        )
        process.output, process.errors = process.communicate(timeout=300)
        self.assertTrue((self.folder / "log").exists(), process.errors)
        return process, json.loads((self.folder / "log").read_text())

    def check(self, script):
        """It ends as it does without kprof, with each count on the right launch. Returns the report."""
        reference = self.execute(SCRIPT, *script.steps.split()).stdout
        process, report = self.profile(script.kprof_options(), script.steps)
        problems = script.problems(reference, process.output, process.returncode, report)
        self.assertFalse(problems, f"\nkprof {script.options} script {script.steps}\n{process.errors}")
        return report
