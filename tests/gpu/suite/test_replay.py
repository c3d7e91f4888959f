"""Replay must not change the program: every kind of memory, launch and wait."""

import re

from suite.harness import MEASURED, MULTI_PASS, EveryMode, GpuTest, Mode, Stage
from suite.run import name_of, value_of
from suite.scenarios import Scenario, Scenarios, all_measured

SHORT_WAIT = ("--wait-limit", "0.4")


class DeviceMemory(Scenarios, GpuTest):
    program = "memory"
    scenarios = all_measured(
        "plain", "pitched", "pool", "vmm_with_hole", "variables", "stored_pointer", "memsets_and_copies",
        "download_reuse", "upload_reuse", "upload_in_stream_order", "reallocate", "diverging_writes",
        "writes_in_some_passes", "launch_sized_by_download", "device_reset",
    )  # fmt: skip


class HiddenState(Scenarios, GpuTest):
    program = "hidden_state"
    scenarios = all_measured("surface", "texture", "device_printf", "device_heap", "managed_variable")


class Printing(Scenarios, GpuTest):
    stage = Stage.QUIET
    program = "hidden_state"
    scenarios = all_measured("printf_of_long_kernel", "printf_in_two_contexts")

    def test_no_line_of_many_is_repeated(self):
        # The driver may drop lines when its buffer overflows, so no reference is compared.
        mode = Mode(MULTI_PASS)
        run = self.profile(mode.options(), self.command(self.program, "printf_of_many_lines"))
        self.expect_measured(run, 1, mode.metrics)
        lines = [line for line in run.process.stdout.splitlines() if line.startswith("number ")]
        self.expect(lines, "the real run printed nothing")
        self.expect_equal(len(lines), len(set(lines)), "lines, against distinct ones")


class DeviceLaunch(Scenarios, GpuTest):
    program = "device_launch"
    scenarios = (Scenario("child_grid", launches=3, launches_from_device=True),)

    def test_a_trace_says_that_children_are_missing(self):
        self.expect_message(self.trace([], self.command(self.program, "child_grid")), "device_launches")


class HostMemory(Scenarios, GpuTest):
    program = "host_memory"
    scenarios = (
        *all_measured("mapped", "registered", "managed", "beside_blocked_thread"),
        Scenario("beside_writing_thread", {"increment_shared": {"host_thread_active"}}),
        *all_measured(
            "hidden_managed_variable",
            "hidden_device_variable",
            "hidden_from_another_context",
            "mapping_for_the_host_alone",
        ),
    )


class Launches(Scenarios, GpuTest):
    program = "launches"
    scenarios = (
        *all_measured(
            "streams_with_events", "destroyed_stream", "threads", "per_thread_stream", "timing_events",
            "cooperative", "function_attribute_change", "large_argument", "two_contexts",
        ),
        Scenario("refused_launch", {"refused": {"launch_failed"}}),
    )  # fmt: skip


class GreenContext(GpuTest):
    def test_a_launch_is_replayed_on_its_own_sms(self):
        metrics = ["sm__ctas_launched.sum", "sm__ctas_launched.max", "sm_count"]
        run = self.profile(["--metrics", ",".join(metrics)], self.command("launches", "green_context"))
        self.expect_exit(run)
        methods = [launch["method"] for launch in run.launches]
        self.assertEqual(methods, ["window", "green_context", "green_context"], run.said())
        self.expect_own_counters(run.launches)
        for launch in run.launches:
            blocks, most, sms = (value_of(launch, metric) for metric in metrics)
            self.expect_equal(sms == 16, launch["method"] == "green_context", "having 16 SMs")
            self.expect(most * sms >= blocks, f"none of {sms} SMs ran more than {most} of {blocks} blocks")


class HopperLaunches(Scenarios, GpuTest):
    needs_architecture = 90
    program = "hopper"
    scenarios = all_measured("cluster", "dependent_launch", "tensor_map", "event_attributes")


class TwoDevices(Scenarios, GpuTest):
    needs_gpus = 2
    program = "launches"
    scenarios = all_measured("two_devices")

    def check_run(self, run):
        self.expect_equal([launch["device"] for launch in run.launches], [0, 1, 0, 1], "devices")


class Graphs(Scenarios, GpuTest):
    program = "graphs"
    scenarios = (
        Scenario("three_nodes_ten_times", launches=30),
        *all_measured(
            "branches_with_memset_and_copy", "child_graph", "updated_node", "updated_graph", "disabled_node"
        ),
        Scenario("capture_in_progress", {"increment_during_capture": {"capture_in_progress"}}),
        Scenario("host_node"),
        *(Scenario(name, {"graph_*": MEASURED}) for name in ("allocation_node", "conditional_node")),
    )

    def check_run(self, run):
        if "three_nodes_ten_times" in run.scenarios():
            rows = [(launch["graph_launch"], launch["grid"][0]) for launch in run.launches[:30]]
            self.expect_equal(rows, [(n, blocks) for n in range(1, 11) for blocks in (1, 2, 3)], "graph rows")


class Waits(Scenarios, GpuTest):
    stage = Stage.QUIET
    program = "waits"
    options = SHORT_WAIT
    spinning = {"wait_then_increment": {"still_running"}}
    scenarios = (
        Scenario("spin_on_stream", {**spinning, "release": MEASURED | {"gpu_busy"}}),
        Scenario("spin_on_host", spinning),
        Scenario("stream_wait_value", {"increment_held_up": {"gpu_busy"}}),
        Scenario("blocking_host_function"),
        Scenario("host_function_fills_upload"),
        Scenario("graph_branches_wait", {"handshake": {"still_running", "gpu_busy", "graph_not_replayable"}}),
    )

    def check_run(self, run):
        if "spin_on_stream" in run.scenarios():
            self.expect_message(run, "still_running")


class WarmUp(Scenarios, GpuTest):
    """200 launches outside the filter that finish only if they overlap, then one inside it."""

    stage = Stage.QUIET
    program = "waits"
    options = ("-k", "increment")
    scenarios = (Scenario("overlapping_warm_up", launches=1),)

    def check_run(self, run):
        self.expect_equal(
            [process["launches_seen"] for process in run.report["processes"]], [201], "launches seen"
        )
        self.expect_equal(run.report["totals"]["replays"], run.report["totals"]["passes"], "replays")


class Ipc(EveryMode, GpuTest):
    """A kernel spins on a flag that another process sets through shared device memory."""

    stage = Stage.QUIET

    def check(self, mode):
        run = self.profile([*mode.options(), *SHORT_WAIT], self.command("processes", "ipc"))
        self.expect_exit(run)
        self.expect_equal(len(run.launches), 6, "launches")
        shared = {"shared_with_others"}
        outcomes = {
            "increment_exported": shared,
            "release_peer": shared,
            "wait_for_peer": shared | {"still_running"},
        }
        self.expect_outcomes(run.launches, mode.metrics, outcomes)
        self.expect_message(run, "shared_with_others")


class BigMemory(Scenarios, GpuTest):
    stage = Stage.ALONE
    program = "big_memory"
    scenarios = (
        Scenario("allocates_after_window", {"increment_when_full": MEASURED | {"snapshot_too_large"}}),
        Scenario("one_allocation", launches=4),
        Scenario("many_allocations", launches=4),
    )

    def check_run(self, run):
        peak = run.process.peak_bytes
        self.expect(peak < 4 << 30, f"{peak >> 20} MiB of host memory were used, more than 4 GiB")
        each = {
            name: float(took) for name, took in re.findall(r"^seconds (\w+) (\S+)$", run.process.stderr, re.M)
        }
        start_and_end = run.process.seconds - sum(each.values())
        for name, took in each.items():
            self.expect(took + start_and_end < 10, f"{name} took {took + start_and_end:.1f} s, more than 10")


class SnapshotBudget(GpuTest):
    stage = Stage.ALONE

    def test_running_out_is_explained(self):
        options = [*Mode(MULTI_PASS).options(), "--snapshot-budget", str(64 << 20)]
        run = self.profile(options, self.command("big_memory", "writes_everything"))
        self.expect("writes_everything" in run.scenarios(), "the program did not finish")
        too_much = {"snapshot_too_large", "wrote_outside_snapshot"}
        self.expect_outcomes(run.launches, MULTI_PASS, {"increment_everything": too_much})
        if self.expect_equal(
            [name_of(launch) for launch in run.launches], ["increment_everything", "increment"], "kernels"
        ):
            explanation = run.launches[0]["explanation"] or ""
            self.expect(re.search(r"\d ?(Gi?B|Gbyte|bytes)", explanation), f"no size is named: {explanation}")
            self.expect_message(run, run.launches[0]["reason"], "--snapshot-budget")
        self.expect(
            run.process.peak_bytes < 2 << 30, f"{run.process.peak_bytes >> 20} MiB of host memory were used"
        )
