"""Measured values against arithmetic and against the driver."""

import re

from suite.harness import BLOCKS, INSTRUCTIONS, MULTI_PASS, ONE_PASS, EveryMode, GpuTest, Mode, Stage

MIB = 1 << 20
THREADS = 256
WARPS = THREADS // 32


def expect_instruction_counts(test, run):
    """The launches of the scenario `instructions`: 100 FFMAs in 20 blocks, 600 in 20, and 100 in 40."""
    test.expect_equal(run.values(BLOCKS), [20, 20, 40], "blocks")
    counts = run.values(INSTRUCTIONS)
    if test.expect(len(counts) == 3 and None not in counts, f"instruction counts: {counts}"):
        short, long, wide = counts
        test.expect_equal(long - short, 500 * 20 * WARPS, "instructions added by 500 FFMAs")
        test.expect_equal(wide, 2 * short, "instructions of twice the blocks")
        each = short / (20 * WARPS)
        test.expect(each.is_integer() and 100 < each < 130, f"{each} instructions for each warp")


class Instructions(EveryMode, GpuTest):
    def check(self, mode):
        run = self.profile(mode.options(), self.command("counts", "instructions"))
        self.expect_measured(run, 3, mode.metrics)
        self.expect_plan(run, mode)
        expect_instruction_counts(self, run)
        if run.report:
            totals = run.report["totals"]
            self.expect_equal(totals["replays"], 3 * totals["passes"], "replays")
        if mode == Mode(MULTI_PASS):
            self.expect_equal([launch["method"] for launch in run.launches], ["window"] * 3, "methods")

    def test_thread_level(self):
        metric = "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum"
        run = self.profile(["--metrics", metric], self.command("counts", "instructions"))
        self.expect_measured(run, 3)
        expected = [length * blocks * THREADS for length, blocks in ((100, 20), (600, 20), (100, 40))]
        self.expect_equal(run.values(metric), expected, "FFMAs")


class SummedUnits(GpuTest):
    """Counter images hold only the sum over SMs or slices, where kprof expects that to do."""

    def test_every_counter_has_a_value(self):
        options = ["--metrics", r"regex:\.(sum|ratio)$", "--metrics", r"regex:throughput.*\.avg\.pct_of_peak"]
        run = self.profile([*options, "-c", "1"], self.command("counts", "instructions"))
        if not self.expect_measured(run, 1):
            return
        cells = run.launches[0]["metrics"]
        self.expect(len(cells) > 1000, f"only {len(cells)} metrics")
        lost = [name for name, cell in cells.items() if cell.get("reason") not in (None, "not_supported")]
        self.expect_equal(lost, [], "metrics with no value")

    def test_values_equal_those_from_every_unit(self):
        exact = (
            "sm__ctas_launched",
            "smsp__inst_executed",
            "smsp__sass_thread_inst_executed_op_ffma_pred_on",
            "l1tex__t_requests_pipe_lsu_mem_global_op_st",
        )
        bases = (*exact, "lts__t_sectors_op_read", "sm__cycles_active")
        same = [f"{base}.{rollup}" for base in exact for rollup in ("sum", "avg")]
        same += [f"{base}.{rollup}.peak_sustained" for base in bases for rollup in ("sum", "avg")]
        metrics = [*same, *(f"{base}.{rollup}" for base in bases for rollup in ("sum", "avg"))]
        summed, by_unit = runs = [
            self.profile(["--metrics", ",".join(names)], self.command("counts", "instructions"))
            for names in (metrics, [*metrics, *(f"{base}.max" for base in bases)])
        ]
        if not all(self.expect_measured(run, 3, metrics) for run in runs):
            return
        for metric in same:
            self.expect_equal(summed.values(metric), by_unit.values(metric), metric)
        for base in bases:
            units = [run.values(f"{base}.sum")[0] / run.values(f"{base}.avg")[0] for run in runs]
            self.expect_near(*units, 1e-6, f"units behind {base}")


class SeveralConfigs(GpuTest):
    """PCIe counters cannot share a config with the SMs', so each window gives two kinds of image."""

    metrics = (*ONE_PASS, "sm__throughput.avg.pct_of_peak_sustained_elapsed", "pcie__read_bytes.sum")

    def check(self, mode):
        run = self.profile(mode.options(), self.command("counts", "instructions"))
        self.expect_measured(run, 3, mode.metrics)
        expect_instruction_counts(self, run)

    def test_one_window(self):
        self.check(Mode(self.metrics))

    def test_window_1(self):
        self.check(Mode(self.metrics, window_1=True))


class ApplicationReplay(GpuTest):
    options = (*Mode(MULTI_PASS).options(), "--replay-mode", "application")

    def test_values_equal_window_replay(self):
        command = self.command("counts", "instructions")
        windowed = self.profile(Mode(MULTI_PASS).options(), command)
        run = self.profile(self.options, command)
        self.expect_exit(run)
        self.expect_outcomes(run.launches, MULTI_PASS, {"fma_chain": {"application"}})
        expect_instruction_counts(self, run)
        for metric in ONE_PASS:
            self.expect_equal(run.values(metric), windowed.values(metric), metric)
        if windowed.report and run.report:
            passes = windowed.report["totals"]["passes"]
            runs = run.report["totals"]["runs"]
            # Where the GPU can use pageable memory, any kernel may wait for the host, and is surveyed first.
            self.expect(runs in (passes, passes + 1), f"{runs} runs for {passes} passes")
            self.expect_equal(run.process.stdout.count("done instructions"), runs, "runs that finished")

    def test_divergence_is_named(self):
        run = self.profile(self.options, self.command("processes", "differs_between_runs"))
        outcomes = [launch["method"] or launch["reason"] for launch in run.launches]
        self.expect_equal(outcomes[:2], ["application", "diverged"], "outcomes")
        self.expect_message(run, "diverged")
        explained = run.said() + " ".join(launch["explanation"] or "" for launch in run.launches)
        self.expect("increment_exported" in explained, "the kernel that came instead is not named")


class ApplicationReplayOfWaits(GpuTest):
    stage = Stage.QUIET

    def check(self, scenario, outcomes):
        options = [*Mode(ONE_PASS).options(), "--replay-mode", "application", "--wait-limit", "0.4"]
        run = self.profile(options, self.command("waits", scenario))
        self.expect_exit(run)
        self.expect_outcomes(run.launches, ONE_PASS, {**outcomes, "increment": {"application"}})
        self.expect_own_counters(run.launches)

    def test_a_kernel_that_waits_for_the_host_is_measured(self):
        self.check("spin_on_host", {"wait_then_increment": {"application_range"}})

    def test_kernels_that_wait_for_each_other_are_listed(self):
        self.check("spin_on_stream", {"wait_then_increment": {"still_running"}, "release": {"gpu_busy"}})


class Traffic(GpuTest):
    stage = Stage.ALONE
    read, written = "dram__bytes_read.sum", "dram__bytes_write.sum"

    def test_sectors(self):
        loads, stores = (f"l1tex__t_sectors_pipe_lsu_mem_global_op_{op}.sum" for op in ("ld", "st"))
        run = self.profile(["--metrics", f"{loads},{stores}"], self.command("counts", "sectors"))
        self.expect_measured(run, 3)
        # A sector holds eight words, and each thread loads one at a stride of 1, 2 and 8.
        dense = 64 * THREADS // 8
        self.expect_equal(run.values(loads), [dense, 2 * dense, 8 * dense], "sectors loaded")
        self.expect_equal(run.values(stores), [dense] * 3, "sectors stored")

    def measure(self, *options):
        metrics = (self.read, self.written, "duration", "lts__t_sector_hit_rate.pct")
        run = self.profile(
            ["--metrics", ",".join(metrics), *options], self.command("counts", "bytes_and_time")
        )
        return run if self.expect_measured(run, 5, metrics) else None

    def check_bytes_and_time(self, *options):
        if not (run := self.measure(*options)):
            return
        for actual, expected in zip(run.values(self.read), (16 * MIB, 16 * MIB, 512 * MIB), strict=False):
            self.expect_near(actual, expected, expected / 100, "DRAM bytes read")
        # Up to a cache full of the writes is still in L2 when the kernel ends.
        half_l2 = self.setup.gpu.l2_bytes / 2
        self.expect_near(
            run.values(self.written)[3], 1024 * MIB - half_l2, half_l2 + 10 * MIB, "DRAM bytes written"
        )
        self.expect_near(
            run.values(self.written)[0], 0, MIB, "DRAM bytes written by a kernel that only reads"
        )
        self.expect_near(run.values("duration")[4], 1_000_000, 20_000, "nanoseconds of a 1 ms kernel")

    def test_bytes_and_time(self):
        self.check_bytes_and_time("--cache-control", "all")

    def test_bytes_and_time_window_1(self):
        self.check_bytes_and_time("--window", "1")

    def test_code_is_fetched_anew_only_with_cache_control(self):
        if self.setup.gpu.architecture != 90:
            self.skipTest("the counter's name is that of sm_90")
        fetched = "gcc__xbar2gcc_sectors.sum"
        flushed, warm = (
            self.profile(
                ["--metrics", fetched, "--cache-control", control], self.command("counts", "instructions")
            )
            for control in ("all", "none")
        )
        if not all(self.expect_measured(run, 3, [fetched]) for run in (flushed, warm)):
            return
        # The third launch repeats the first one's 100 instructions, of which a sector holds two.
        self.expect(flushed.values(fetched)[2] >= 50, f"sectors of code: {flushed.values(fetched)}")
        self.expect(warm.values(fetched)[2] < 50, f"sectors of code with no flush: {warm.values(fetched)}")

    def test_a_launch_evicts_nothing_of_the_flush(self):
        if self.setup.gpu.architecture != 90:
            self.skipTest("the two counts are known to be equal on sm_90")
        # Evicting a line that the other half of L2 has too costs a look at its tags that nobody requested.
        looks, requests = "lts__t_tag_requests.sum", "lts__t_requests.sum"
        run = self.profile(["--metrics", f"{looks},{requests}"], self.command("counts", "bytes_and_time"))
        if self.expect_measured(run, 5, [looks, requests]):
            for actual, expected in zip(run.values(looks)[:2], run.values(requests), strict=False):
                self.expect_near(actual, expected, expected / 50, "looks at L2's tags for 16 MiB")

    def test_without_cache_control_the_second_read_hits(self):
        if self.setup.gpu.l2_bytes < 40 * MIB:
            self.skipTest("needs 40 MiB of L2")
        if run := self.measure("--cache-control", "none"):
            self.expect_near(run.values(self.read)[1], 0, 8 * MIB, "DRAM bytes read")


class Occupancy(GpuTest):
    def test_equals_the_drivers_answer(self):
        metrics = ("blocks_per_sm", "driver_blocks_per_sm", "occupancy_limiter")
        run = self.profile(["--metrics", ",".join(metrics)], self.command("counts", "occupancy"))
        self.expect_exit(run)
        answers = [int(blocks) for blocks in re.findall(r"^blocks_per_sm (\d+)$", run.process.stdout, re.M)]
        self.expect_equal(len(answers), 10, "answers printed by the program")
        self.expect_equal(run.values("blocks_per_sm"), answers, "blocks_per_sm")
        self.expect_equal(run.values("driver_blocks_per_sm"), answers, "driver_blocks_per_sm")
        if self.setup.gpu.architecture == 90:
            # 64 warps, 32 blocks, 65,536 registers and 228 KiB of shared memory for each SM.
            limiters = [
                "none",
                "blocks",
                "registers",
                "shared memory",
                "warps",
                "registers",
                *["shared memory"] * 4,
            ]
            self.expect_equal(run.values("occupancy_limiter"), limiters, "limiters")
