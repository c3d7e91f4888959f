"""The section source: counts against arithmetic, the right lines, and programs left unchanged."""

import json

from suite.harness import INSTRUCTIONS, ONE_PASS, WORKLOADS, GpuTest, Mode, Stage
from suite.run import name_of, value_of
from suite.test_frameworks import framework_environment

SOURCE = ("--section", "source", *Mode(ONE_PASS).options())
LINES_CU = WORKLOADS.parent / "programs/lines.cu"
THREADS = 1024 * 256
WARPS = THREADS // 32


def marked_line(path, mark):
    (number,) = (n for n, line in enumerate(path.read_text().splitlines(), 1) if line.endswith(mark))
    return number


def lines_with(launch, count):
    lines = (launch.get("source") or {}).get("lines", [])
    return {line["line"]: line[count] for line in lines if line[count]}


class SourceTest(GpuTest):
    def expect_instructions_agree(self, launches):
        """The patched code counts what the hardware counts in the original."""
        for launch in launches:
            counted, expected = (value_of(launch, name) for name in ("source_instructions", INSTRUCTIONS))
            self.expect_equal(counted, expected, f"instructions of {name_of(launch)}, launch {launch['id']}")


class SourceLines(SourceTest):
    def test_faults_are_on_their_lines(self):
        run = self.profile(SOURCE, self.command("lines", "faults"))
        if not self.expect_measured(run, 4, ("source_samples", "source_instructions")):
            return
        self.expect_instructions_agree(run.launches)
        strided, columns, odd_threads, calls = run.launches
        for launch, count, mark, expected in (
            (strided, "uncoalesced_sectors", "// uncoalesced", THREADS * 7 // 8),
            (columns, "bank_conflicts", "// conflicts", WARPS * 64 * 31),
            (odd_threads, "divergent_branches", "// diverges", WARPS),
            (calls, "uncoalesced_sectors", "// in a callee", THREADS // 8),
        ):
            self.expect_equal(lines_with(launch, count), {marked_line(LINES_CU, mark): expected}, count)
        for count, mark in (("samples", "// uncoalesced"), ("waiting_samples", "// waits")):
            samples = lines_with(strided, count)
            self.expect_equal(max(samples, key=samples.get, default=0), marked_line(LINES_CU, mark), count)

    def test_no_line_information(self):
        run = self.profile((*SOURCE, "--page", "source"), self.command("counts", "sectors"))
        if self.expect_measured(run, 3, ("source_instructions",)):
            self.expect_message(run, "no_line_info", "-lineinfo")
            self.expect_equal(run.values("source_excess_sectors"), [0, 2048, 7 * 2048], "excess sectors")


class SourceSampling(SourceTest):
    stage = Stage.ALONE

    def test_samples_cover_the_launch(self):
        """Each SM gives one sample in each interval in which it is active."""
        active = "sm__cycles_active.sum"
        run = self.profile((*SOURCE, "--metrics", active), self.command("lines", "short_and_long"))
        if self.expect_measured(run, 2, ("source_samples", "source_sample_interval")):
            short, long = run.values("source_sample_interval")
            self.expect(short < long, f"intervals of {short} and {long} cycles")
            expected = run.values(active)[1] / long
            self.expect_near(run.values("source_samples")[1], expected, expected / 10, "samples")


class SourceCompiledAtRunTime(SourceTest):
    def check(self, scenario, line):
        options = (*SOURCE, "--profile-from-start", "off")
        environment = framework_environment(self.setup.caches)
        run = self.profile(options, self.command("with_lines.py", scenario), env=environment)
        if self.expect_measured(run, 1, ("source_samples",)):
            self.expect_instructions_agree(run.launches)
            self.expect_equal(lines_with(run.launches[0], "uncoalesced_sectors"), {line: 7 << 13}, "sectors")


class SourceNvrtc(SourceCompiledAtRunTime):
    needs_modules = ("cupy",)

    def test_line(self):
        self.check("nvrtc", 3)


class SourceTriton(SourceCompiledAtRunTime):
    needs_modules = ("torch", "triton")

    def test_line(self):
        self.check("triton", marked_line(WORKLOADS / "with_lines.py", "# uncoalesced"))


class SourceKeepsPrograms(SourceTest):
    """Programs of the replay tests, which check their own results, through the instrumented passes."""

    stage = Stage.QUIET

    def check(self, program, *names, has_variables=False):
        run = self.profile(SOURCE, self.command(program, *names))
        self.expect_exit(run)
        self.expect_equal(tuple(run.scenarios()), names, "scenarios that finished")
        self.expect_outcomes(run.launches, ("source_instructions",))
        self.expect_source_failures(run, self.expect_samples(run, has_variables))
        return run

    def expect_samples(self, run, has_variables):
        """From CUPTI 13.1 on a module with variables may have none. Returns what a message must then say."""
        if has_variables and None in run.values("source_samples") and self.cupti_version() >= 130100:
            return ["KPROF_CUPTI"]
        self.expect_outcomes(run.launches, ("source_samples",))
        return []

    def expect_source_failures(self, run, causes):
        if causes:
            self.expect_message(run, "source_failed", *causes, count=len(causes))

    def cupti_version(self):
        return json.loads(self.kprof("check", "--json").process.stdout)["cupti"]

    def test_memory(self):
        self.check("memory", "variables", "stored_pointer", has_variables=True)

    def test_hidden_state(self):
        run = self.check("hidden_state", "surface", "device_printf", has_variables=True)
        plain = self.execute(self.command("hidden_state", *run.scenarios()))
        self.expect_equal(run.process.stdout, plain.process.stdout, "output")

    def test_device_launch(self):
        self.check("device_launch", "child_grid", has_variables=True)

    def test_host_memory(self):
        self.check("host_memory", "managed")

    def test_launches(self):
        self.check("launches", "cooperative")

    def test_contexts_that_end(self):
        self.check("launches", "two_contexts")
        run = self.profile(SOURCE, self.command("memory", "device_reset"))
        self.expect_measured(run, 4)
        causes = self.expect_samples(run, has_variables=True)
        self.expect_instructions_agree(run.launches[:2])
        if value_of(run.launches[-1], "source_instructions") is None:
            causes.append("first context")
        self.expect_source_failures(run, causes)

    def test_graphs(self):
        self.check("graphs", "branches_with_memset_and_copy")

    def test_hopper(self):
        if self.setup.gpu.architecture < 90:
            self.skipTest("needs sm_90")
        self.check("hopper", "cluster")


class SourceOfNumba(SourceTest):
    needs_modules = ("numba",)

    def test_the_program_ends_as_it_would(self):
        run = self.profile([*SOURCE, "-k", "increment"], self.command("with_numba.py"))
        self.expect_measured(run, 1, ("source_samples", "source_instructions"))
        self.expect_instructions_agree(run.launches)
