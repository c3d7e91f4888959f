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
            self.expect_near(row["launches"], 2999, 1, f"launches of {name}")


class TopTorch(Top):
    needs_modules = ("torch",)

    def expect_origins(self, scenario):
        run, _ = self.ranked("with_modules.py", scenario)
        rows = {row["operator"]: row for row in run.report["ranking"]}
        for operator in (
            "aten::gelu, sizes = [[4096, 2048], []]",
            "aten::gelu_backward, sizes = [[4096, 2048], [4096, 2048], []]",
        ):
            self.assertIn(operator, list(rows))
            place = rows[operator]["python"]
            line = Path(place["file"]).read_text().splitlines()[place["line"] - 1]
            self.expect("# gelu" in line, f"{operator} is said to come from {line}")
            self.expect_equal(rows[operator]["modules"], ["Sequential", "Gate"], f"the modules of {operator}")

    def test_operators_modules_and_forward_lines(self):
        self.expect_origins("eager")

    def test_a_graphs_kernels_have_the_lines_that_were_captured(self):
        self.expect_origins("graph")

    def test_products_of_one_shape_and_two_durations_are_two_kinds(self):
        options = [
            "--filter-mode",
            "per-launch-config",
            "-k",
            "regex:nvjet|gemm",
            "--set",
            "detailed",
            "--window",
            "1",
        ]
        run = self.profile(
            [*options, "--profile-from-start", "on"], self.command("with_modules.py", "products")
        )
        self.expect_exit(run)
        launches, others = run.report["launches"], run.report["other_launches"]
        self.expect_equal(len({json.dumps([one["kernel"], one["grid"]]) for one in launches}), 1, "shapes")
        self.expect_equal([other["timed"] for other in others], [19, 19], "timed launches of each kind")
        short, long = sorted(launch["metrics"]["duration"]["value"] for launch in launches)
        self.expect(long > 4 * short, f"the measured launches take {short} and {long} ns")
