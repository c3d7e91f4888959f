"""The ranking, on real recordings of `kprof top` and of profiles."""

import csv
import os
import pty
import shlex
import sqlite3
import unittest
from bisect import bisect
from contextlib import closing, suppress

from support import MIB, RECORDINGS, KprofTest, by, messages


class Ranked(KprofTest):
    def ranking(self, report, *options):
        return {row["kernel"]["function"]: row for row in self.json("report", report, *options)["ranking"]}


class Top(Ranked):
    def test_known_kernels_have_their_bounds_and_traffic(self):
        kernels = self.ranking(self.recorded("top-known"))
        bounds = {"vector_add": "dram", "multiply_add": "issue", "busy": "small_grid", "tiny": "too_short"}
        self.assertEqual({name: row["bound"] for name, row in kernels.items()}, bounds)
        self.assertAlmostEqual(sum(row["percent"] for row in kernels.values()), 100)
        adding = kernels["vector_add"]
        rate = adding["metrics"]["dram_read_bandwidth"]
        self.assertAlmostEqual(
            rate["value"] * adding["total_ns"] / adding["launches"] / 1e9 / MIB, 512, delta=10
        )
        self.assertTrue(rate["sampled"] and 0 < rate["error"] < rate["value"] / 20)
        self.assertAlmostEqual(kernels["busy"]["metrics"]["sm_activity"]["value"], 100 / 132, delta=0.2)
        blank = kernels["tiny"]["metrics"]["dram_bandwidth"]
        self.assertEqual((blank["value"], blank["reason"]), (None, "too_short"))

    def test_a_real_loaders_idle_time_and_backward_pass_have_their_lines(self):
        report = self.json("report", self.recorded("sample-loader"), "--stats", "gpu_idle_sum")
        first, *others = report["tables"]["gpu_idle_sum"]["rows"]
        self.assertEqual(first["State"], "Process")
        self.assertIn("pt_data_worker", first["Probably For"])
        self.assertEqual(
            first["Place"], "<module> at with_slow_loader.py:32, in _BaseDataLoaderIter.__next__"
        )
        self.assertAlmostEqual(first["Total Time (ns)"] / 1.26e9, 1, delta=0.1)
        # PyTorch's own thread launches these kernels, and runs no Python.
        running = {row["Place"]: row["Total Time (ns)"] for row in others if row["State"] == "Running"}
        without_line = sum(time for place, time in running.items() if "with_slow_loader.py" not in place)
        self.assertGreater(running["step at with_slow_loader.py:20, in Tensor.backward"], 2 * without_line)

    def test_the_command_skips_to_a_steady_step(self):
        summary = self.json("report", self.recorded("top-known"))["summary"]
        words = shlex.split(summary["command"])
        self.assertEqual(words[:5], ["kprof", "--set", "full", "-k", "vector_add"])
        self.assertEqual(words[words.index("-s") :][:4], ["-s", "3", "-c", "3"])
        self.assertEqual((summary["steps"], summary["launches"]), (999, 3996))

    def test_a_model_fits_one_screen(self):
        report = self.recorded("top-transformer")
        lines = self.kprof("report", report).stdout.splitlines()
        self.assertLessEqual(len(lines), 60)
        self.assertIn("models.py:20 in <lambda>", "\n".join(lines))
        found = self.json("report", report)
        top = found["ranking"][0]
        # Replay with --cache-control none gives this kernel's tensor cores 74.6%.
        self.assertEqual(top["bound"], "tensor_cores")
        self.assertAlmostEqual(top["metrics"]["tensor_load"]["value"], 74.6, delta=7.5)
        self.assertEqual(found["summary"]["actions"][0]["code"], "launch_bound")
        times = found["summary"]["gpu"]
        self.assertEqual(times.pop("to_ns") - times.pop("from_ns"), sum(times.values()))

    def test_a_graphs_backward_kernel_has_its_operator_and_its_forward_line(self):
        report = self.recorded("top-graph")
        rows = by("operator", self.json("report", report)["ranking"])
        forward = rows["aten::gelu, sizes = [[4096, 2048], []]"]
        backward = rows["aten::gelu_backward, sizes = [[4096, 2048], [4096, 2048], []]"]
        self.assertEqual(
            (forward["python"]["function"], forward["modules"]), ("forward", ["Sequential", "Gate"])
        )
        self.assertEqual((backward["python"], backward["modules"]), (forward["python"], forward["modules"]))
        place = " in forward, Sequential/Gate, aten::gelu_backward 4096x2048, 4096x2048\n"
        self.assertIn(place, self.kprof("report", report).stdout)

    def test_tuning_is_left_out_unless_a_time_is_given(self):
        triton = self.recorded("top-triton")
        kernels = self.ranking(triton)
        self.assertEqual([row["launches"] for row in kernels.values()], [299, 299])
        self.assertEqual(kernels["exponential"]["python"]["line"], 19)
        self.assertGreater(self.ranking(triton, "--time", "0:")["exponential"]["launches"], 1000)
        self.assertIn("per-launch-config", self.json("report", triton)["summary"]["command"])
        self.assertIn("per-launch-config", self.json("report", triton, "--time", "0:")["summary"]["command"])
        self.assertIn("--time 0:", self.kprof("report", triton, "--name", "regex:^distribution").stdout)
        jax = self.json("report", self.recorded("top-jax"), "--top", "100")
        self.assertEqual(jax["summary"]["launches"], sum(row["launches"] for row in jax["ranking"]))
        self.assertNotIn("stream_executor", str(jax["ranking"]))
        self.assertGreater(jax["summary"]["set_up"]["autotuning_ns"], 100 * jax["summary"]["kernel_ns"])

    def test_a_jax_program_is_advised_in_its_own_terms(self):
        jax = self.recorded("top-jax")
        text = self.kprof("report", jax).stdout
        self.assertIn("jax.jit", text)
        self.assertNotIn("torch", text)
        command = self.json("report", jax, "--time", "0:")["summary"]["command"]
        self.assertIn("-k RedzoneAllocatorKernelImpl -k gemm_fusion_dot ", command)
        self.assertIn("torch.compile", self.kprof("report", self.recorded("top-transformer")).stdout)

    def test_top_sort_and_filters(self):
        report = self.recorded("top-known")
        self.assertEqual(
            list(self.ranking(report, "--top", "2", "--sort", "Issue_Load")), ["multiply_add", "vector_add"]
        )
        self.assertEqual(list(self.ranking(report, "-k", "busy")), ["busy"])
        self.assertIn("no kernel to rank", self.kprof("report", report, "-k", "none").stdout)
        self.assertIn("dram_bandwidth", self.kprof("report", report, "--sort", "speed", status=2).stderr)
        self.assertIn(
            "--sort cannot be", self.kprof("top", "--sort", "speed", "touch", "ran", status=2).stderr
        )
        self.assertFalse((self.folder / "ran").exists())

    def test_other_formats(self):
        report = self.recorded("top-known")
        rows = list(csv.DictReader(self.kprof("report", report, "--csv").stdout.splitlines()))
        self.assertEqual(
            [row["Bound"] for row in rows], [row["bound"] for row in self.ranking(report).values()]
        )
        self.assertIn("cuda_gpu_kern_sum", self.kprof("report", report, "--stats", "true").stdout)
        self.kprof("report", report, "--html", "page.html", "--perfetto", "timeline.json")
        self.assertIn("small grid", (self.folder / "page.html").read_text())
        self.assertIn('"GPU 0 DRAM reads"', (self.folder / "timeline.json").read_text())

    def test_merged_ranks_keep_their_samples(self):
        report = self.recorded("top-known")
        self.kprof("merge", "-o", "both", report, report)
        one, both = (self.ranking(name)["vector_add"] for name in (report, "both.kprof"))
        self.assertEqual(both["launches"], 2 * one["launches"])
        self.assertAlmostEqual(both["percent_of_roof"], one["percent_of_roof"])


class Totals(Ranked):
    def summary(self, report, *options):
        return self.json("report", report, "--page", "summary", *options)["summary"]

    def test_a_step_reads_what_its_kernels_read(self):
        summary = self.summary(self.recorded("top-known"))
        read = summary["metrics"]["dram_read_bandwidth"]["value"] * summary["measured_ns"] / 1e9
        self.assertAlmostEqual(read / summary["steps"] / MIB, 512, delta=10)

    def test_a_short_kernel_counts_only_among_its_own(self):
        report = self.recorded("top-known")
        whole = self.summary(report)
        self.assertEqual(whole["measured_ns"], whole["kernel_ns"])
        self.assertEqual(self.summary(report, "-k", "tiny")["metrics"]["dram_load"]["reason"], "too_short")

    def test_a_total_says_if_its_figures_are_of_a_part(self):
        report = self.recorded("top-transformer")
        self.assertNotIn("of it sampled", self.kprof("report", report).stdout)
        short = ["-k", "regex:vectorized"]
        summary = self.summary(report, *short)
        note = f"all kernels ({summary['measured_ns'] / summary['kernel_ns']:.0%} of it sampled)"
        self.assertIn(note, self.kprof("report", report, *short).stdout)

    def test_a_model_agrees_with_the_plain_sum_of_its_samples(self):
        report = self.recorded("top-transformer")
        summary = self.summary(report)
        span = summary["gpu"]["from_ns"], summary["gpu"]["to_ns"]
        within = "start_ns BETWEEN ? AND ? ORDER BY start_ns"
        with closing(sqlite3.connect(self.folder / report)) as database:
            kernels = database.execute(
                f"SELECT start_ns, end_ns FROM trace_work WHERE kind = 0 AND {within}", span
            ).fetchall()
            samples = database.execute(
                "SELECT (start_ns + end_ns) / 2, end_ns - start_ns, dram_read_bytes, 32 * l2_sectors "
                f"FROM trace_samples WHERE NOT is_capacity AND {within}",
                span,
            ).fetchall()
        busy_ns = sum(ns for middle, ns, *_ in samples if middle < kernels[bisect(kernels, (middle,)) - 1][1])
        for name, column in (("dram_read_bandwidth", 2), ("l2_bandwidth", 3)):
            plain = 1e9 * sum(sample[column] for sample in samples) / busy_ns
            self.assertAlmostEqual(summary["metrics"][name]["value"] / plain, 1, delta=0.05, msg=name)

    def test_operators_share_out_the_time_of_their_kernels(self):
        report = self.recorded("trace-torch")
        summary = self.summary(report, "--time", "0:", "--top", "1000")
        rows = self.json("report", report, "--stats", "torch_op_sum")["tables"]["torch_op_sum"]["rows"]
        self.assertGreater(len(summary["operators"]), 5)
        for operator in summary["operators"]:
            own = [row for row in rows if row["Operator"] == operator["name"]]
            self.assertEqual(operator["total_ns"], sum(row["Total Time (ns)"] for row in own))
        self.assertNotIn("aten::", str(summary["ranges"]))

    def test_xla_names_its_operations_and_functions(self):
        report = self.recorded("top-jax")
        steady = self.summary(report)
        self.assertEqual([(row["name"], row["percent"]) for row in steady["ranges"]], [("jit_step", 100)])
        self.assertEqual(steady["operators"], [])
        everything = ["--time", "0:", "--top", "1000"]
        operator = self.ranking(report, *everything)["loop_xor_fusion"]["operator"]
        self.assertEqual(operator, "jit(_normal)/jit(_normal_real)/jit(_uniform)")
        operators = by("name", self.summary(report, *everything)["operators"])
        self.assertEqual(operators["input_concatenate_fusion"]["launches"], 3)


class AnyReport(Ranked):
    def on_terminal(self, *words):
        reader, writer = pty.openpty()
        process = self.start(self.program, *words, stdout=writer)
        os.close(writer)
        text = b""
        with open(reader, "rb", buffering=0) as screen, suppress(OSError):
            while True:
                text += screen.read(1 << 16)
        self.finish(process)
        return text.decode()

    def test_a_terminal_gets_the_summary_of_many_kernels_and_a_pipe_gets_both(self):
        report = self.twins()
        summary = self.kprof("report", report, "--page", "summary").stdout
        piped = self.kprof("report", report).stdout
        self.assertTrue(piped.endswith(summary) and "Achieved Occupancy" in piped)
        screen = self.on_terminal("report", report)
        self.assertTrue("--page details" in screen and len(screen.splitlines()) <= 60)
        for options in (["--page", "details"], ["-k", "regex:^matmul"]):
            self.assertIn("Achieved Occupancy", self.on_terminal("report", report, *options))

    def test_chains_of_light_kernels_could_save_all_but_their_longest(self):
        report = self.recorded("top-transformer")
        summary = self.json("report", report, "-k", "regex:nvjet")["summary"]
        self.assertNotIn("fusion", by("code", summary["actions"]))
        summary = self.json("report", report)["summary"]
        fusion = by("code", summary["actions"])["fusion"]
        self.assertTrue(0 < fusion["saved_ns"] < fusion["about_ns"] < 0.5 * summary["kernel_ns"])

    def test_a_rule_speaks_before_the_bound(self):
        actions = self.json("report", self.twins(), "--page", "summary")["summary"]["actions"]
        self.assertEqual([action["code"] for action in actions[:2]], ["atomic-contention", "spills"])

    def test_only_a_kernel_at_the_tensor_cores_roof_is_said_to_have_no_room(self):
        for recording, kernel, advice in (
            ("top-triton", "regex:nvjet", "Only a narrower type"),  # 91% of the roof
            ("torch-full", "regex:nvjet.*bias_TNN", "It is a library's: try a larger batch"),  # 61%
            ("corpus-tuning-triton", "persistent_matmul_fixed", "tune its tiles"),  # 73%
        ):
            report = self.json("report", self.recorded(recording), "-k", kernel, "--page", "summary")
            self.assertIn(advice, by("code", report["summary"]["actions"])["tensor_cores"]["advice"])

    def test_a_profile_sorts_by_any_of_its_metrics(self):
        kernels = self.ranking(self.recorded("demo"), "--sort", "achieved_occupancy")
        values = [row["metrics"]["achieved_occupancy"]["value"] for row in kernels.values()]
        self.assertEqual(
            (values, list(kernels)[-1]), (sorted(values, reverse=True), "reverse_with_oversized_tile")
        )

    def test_released_traces_are_ranked_without_counters(self):
        found = self.json("report", RECORDINGS / "trace-v1.kprof", "--page", "summary")
        self.assertEqual({row["metrics"]["dram_load"]["reason"] for row in found["ranking"]}, {"no_counters"})
        torch = self.ranking(self.recorded("trace-torch"), "--top", "1")
        self.assertEqual([row["operator"] for row in torch.values()], ["aten::mm"])

    def test_launches_that_were_only_timed_count(self):
        self.fake_gpu()
        steps = ["-c", "2", "app", "launch:a:50", "launch:b", "tally:b:99"]
        self.kprof("--filter-mode", "per-launch-config", "--metrics", "duration", "-o", "run", *steps)
        found = self.json("report", "run.kprof", "--page", "summary")
        self.assertEqual(messages(found), {})
        self.assertEqual(
            [(row["kernel"]["short"], row["launches"]) for row in found["ranking"]], [("b", 100), ("a", 1)]
        )

    def test_filters_leave_out_the_timed_launches_of_their_shapes(self):
        self.fake_gpu()
        steps = ["-c", "2", "app", "launch:a", "launch:b", "tally:b:99"]
        self.kprof("--filter-mode", "per-launch-config", "--metrics", "duration", "-o", "run", *steps)
        self.assertEqual(list(self.ranking("run.kprof", "--top", "9", "-c", "1")), ["a"])

    def test_a_filter_ranks_all_of_a_profile(self):
        self.fake_gpu()
        self.kprof("--metrics", "duration", "-o", "run", "app", "many:8:a")
        for options, launches in (([], 7), (["-k", "regex:."], 8)):
            self.assertEqual(self.ranking("run.kprof", "--top", "1", *options)["a"]["launches"], launches)

    def test_a_cache_is_not_blamed_while_dram_is_unknown(self):
        report = self.recorded("demo", "--metrics", "duration,compute_throughput,memory_throughput")
        self.assertIsNone(self.ranking(report, "--top", "9")["saxpy"]["bound"])

    def test_a_traces_command_measures_kernels_outside_the_loop_too(self):
        rows = self.json("report", RECORDINGS / "trace-v1.kprof")["tables"]["findings"]["rows"]
        self.assertIn("kprof -k busy -k tiny -k in_graph -- ", rows[-1]["Advice"])

    def test_a_released_prefix_keeps_its_meaning(self):
        self.kprof("--from-stream", RECORDINGS / "demo.kstream", "--so", ".")


unittest.main()
