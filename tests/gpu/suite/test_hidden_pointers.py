"""The scripts that CI runs on the stand-in driver, on a real GPU."""

import subprocess
import time

from suite.autotuning import TUNING
from suite.harness import GpuTest, Stage
from suite.held_streams import HELD
from suite.hidden_pointers import ASLEEP, BUSY, PINNED
from suite.openings import EXIT_AFTER_A_PAUSE, OPENINGS
from suite.random_scripts import random_script
from suite.scripts import BLOCKS, Script
from suite.units import FREES, WHOLES


class ScriptTest(GpuTest):
    def check(self, script):
        command = self.command("script", *script.steps.split())
        reference = self.execute(command)
        self.expect_exit(reference)
        run = self.profile(script.kprof_options(), command)
        if self.expect(run.report, "kprof wrote no JSON"):
            for problem in script.problems(
                reference.process.stdout, run.process.stdout, run.process.status, run.report
            ):
                self.expect(False, problem)

    def __init_subclass__(cls, scripts):
        for name, script in scripts.items():
            setattr(cls, f"test_{name}", lambda self, script=script: self.check(script))


class HiddenWhileAsleep(ScriptTest, scripts=ASLEEP):
    pass


# Other processes preempt its long kernel, and an audit that they blur acquits nobody.
UNDISTURBED = {name: script for name, script in BUSY.items() if name == "a_flag_that_only_a_failure_sets"}


class HiddenWhileBusy(ScriptTest, scripts={name: BUSY[name] for name in BUSY if name not in UNDISTURBED}):
    stage = Stage.QUIET


class HiddenWhileBusyAlone(ScriptTest, scripts=UNDISTURBED):
    stage = Stage.ALONE


class Wholes(ScriptTest, scripts=WHOLES):
    pass


class Frees(ScriptTest, scripts=FREES):
    pass


class Openings(ScriptTest, scripts=OPENINGS):
    # The counters open early only if no other process has them.
    stage = Stage.ALONE

    def test_an_exit_after_a_pause(self):
        run = self.profile(["--metrics", BLOCKS], self.command("script", *EXIT_AFTER_A_PAUSE.split()))
        self.expect_measured(run, 40, (BLOCKS,))


class HeldStreams(ScriptTest, scripts=HELD):
    stage = Stage.QUIET


class Autotuning(ScriptTest, scripts=TUNING):
    stage = Stage.QUIET


class Preempted(ScriptTest, scripts={}):
    """Another process's turns on the GPU show as traffic to host memory."""

    stage = Stage.ALONE

    def test_a_long_kernel_is_measured(self):
        with subprocess.Popen(self.command("script", "new:d:device", *["linger:d"] * 60)) as other:
            time.sleep(1)
            self.check(Script(f"{PINNED} thread:running linger:d", outcomes="alone"))
            self.expect(other.poll() is None, "the other process ended too soon")
            other.kill()


class RandomPrograms(ScriptTest, scripts={f"seed_{seed}": random_script(seed, 24) for seed in range(8)}):
    pass
