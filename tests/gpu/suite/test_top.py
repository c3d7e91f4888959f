"""`kprof top` on programs whose kernels' traffic and bounds are known."""

import json
import shlex
from pathlib import Path

from suite.harness import GpuTest, Stage


class Top(GpuTest):
    stage = Stage.ALONE

    def ranked(self, *command):
        """The run, and its ranking by the kernels' functions."""
        run = self.profile(["--save-stream", "top.kstream"], self.command(*command), ["top"])
        self.assertTrue(run.report, run.process.stderr)
        self.expect_exit(run)
        self.expect_equal([message["text"] for message in run.messages], [], "messages")
        return run, {row["kernel"]["function"]: row for row in run.report["ranking"]}


class TopKnown(Top):
    def test_bounds_traffic_and_the_printed_command(self):
        run, kernels = self.ranked("traced", "steps")
        bounds = {"vector_add": "dram", "multiply_add": "issue", "busy": "small_grid", "tiny": "too_short"}
        self.expect_equal({name: row["bound"] for name, row in kernels.items()}, bounds, "bounds")
        adding = kernels["vector_add"]
        rate = adding["metrics"]["dram_read_bandwidth"]["value"] or 0
        read = rate * adding["total_ns"] / adding["launches"] / 1e9
        self.expect_near(read, 512 << 20, 0.05 * (512 << 20), "bytes read by a launch")

        words = shlex.split(run.report["summary"]["command"])
        self.expect_exit(self.kprof("--json", "--log-file", "replay.json", *words[1:]))
        launches = json.loads((self.folder / "replay.json").read_text())["launches"]
        measured = sorted(launch["kernel"]["function"] for launch in launches if launch["method"])
        self.expect_equal(measured, ["busy", "multiply_add", "vector_add"], "replayed kernels")

    def test_a_reset_between_bursts(self):
        _, kernels = self.ranked("traced", "steps", "reset", "steps")
        self.expect_equal(kernels["vector_add"]["bound"], "dram", "bound")


class TopTriton(Top):
    needs_modules = ("torch", "triton")

    def test_tuning_is_left_out_and_lines_are_named(self):
        run, kernels = self.ranked("with_autotuning.py")
        self.expect(run.report["summary"]["set_up"]["autotuning_ns"] > 0, "no autotuning was found")
        self.expect_equal(len(kernels), 2, "kernels")
        for name, row in kernels.items():
            text, bound = ("exponential[", "dram") if name == "exponential" else (" @ ", "tensor_cores")
            line = Path(row["python"]["file"]).read_text().splitlines()[row["python"]["line"] - 1]
            self.expect(text in line, f"{name} is said to come from {line}")
            self.expect_equal(row["bound"], bound, f"the bound of {name}")
            self.expect_near(row["launches"], 299, 1, f"launches of {name}")
