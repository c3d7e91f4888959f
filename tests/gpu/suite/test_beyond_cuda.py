"""The host's threads beside a real GPU, and NVIDIA's OpenCL and OpenGL."""

import json
import sys

from suite.harness import GpuTest, Stage
from suite.test_frameworks import framework_environment


class IdleCauses(GpuTest):
    stage = Stage.QUIET
    needs_modules = ("torch",)

    def test_slow_loader(self):
        options = ["--sample", "--profile-from-start", "off", "--stats", "gpu_idle_sum"]
        command = self.command("with_slow_loader.py")
        run = self.trace(options, command, env=framework_environment(self.setup.caches))
        self.assertTrue(run.report and run.table("gpu_idle_sum"), run.said())
        cause, waited = run.table("gpu_idle_sum")[0], int(run.process.stdout)
        self.expect_equal(cause["State"], "Process", "the state")
        self.expect("DataLoaderIter.__next__" in cause["Place"], f"the place is {cause['Place']}")
        self.expect("pt_data_worker" in cause["Probably For"], f"it waited for {cause['Probably For']}")
        self.expect_near(cause["Total Time (ns)"], waited, waited / 10, "nanoseconds")

    def test_a_blocking_synchronise_waits_for_the_gpu(self):
        program = "import torch; torch.cuda._sleep(500_000_000); event = torch.cuda.Event(blocking=True);"
        program += "event.record(); event.synchronize()"
        command = [sys.executable, "-c", program]
        run = self.trace(["--cpuctxsw", "--stats", "cpu_thread_sum,cuda_api_sum"], command)
        self.assertTrue(run.report, run.said())
        main = next(row for row in run.table("cpu_thread_sum") if row["PID"] == row["TID"])
        waited = sum(
            row["Total Time (ns)"] for row in run.table("cuda_api_sum") if "EventSync" in row["Name"]
        )
        self.expect(main["GPU (ns)"] > 0.9 * waited > 0, f"{main}, where the call took {waited} ns")


class OtherApis(GpuTest):
    stage = Stage.QUIET

    def traced(self, api, *words, env=None):
        """Returns the program's own times, and the durations that kprof found, by name."""
        if not self.installed(f"with_{api}").exists():
            self.skipTest(f"built without the libraries of {api}")
        command = self.command(f"with_{api}", *words)
        bare = self.execute(command, env).process
        if "error while loading shared libraries" in bare.stderr:
            self.skipTest(bare.stderr.strip())
        run = self.trace(["--trace", api, "--stats", f"{api}_api_sum,{api}_gpu_trace"], command, env=env)
        self.assertTrue(self.expect_exit(run), run.said())
        own = json.loads(run.process.stdout)
        self.expect_equal(own["seen"], json.loads(bare.stdout)["seen"], "what the program saw")
        calls = {row["Name"]: row["Num Calls"] for row in run.table(f"{api}_api_sum")}
        # The toolkit's loader answers this one unseen.
        self.expect_equal({"clGetPlatformIDs": 1} | calls, {"clGetPlatformIDs": 1} | own["calls"], "calls")
        durations = {}
        for row in run.table(f"{api}_gpu_trace"):
            self.assertIn("NVIDIA", row["Device"])
            durations.setdefault(row["Name"], []).append(row["Duration (ns)"])
        return own["times"], durations

    def test_opencl(self):
        (self.folder / "nvidia.icd").write_text("libnvidia-opencl.so.1\n")
        only_nvidia = {"OCL_ICD_VENDORS": f"{self.folder}/", "OCL_ICD_FILENAMES": "libnvidia-opencl.so.1"}
        own, found = self.traced("opencl", env=only_nvidia)
        self.expect_equal(found.get("churn"), own, "durations")
        self.expect_equal(len(found.get("bump", [])), 303, "launches")

    def test_opengl(self):
        own, found = self.traced("opengl", "egl")
        for name in ("glDrawArrays", "glDispatchCompute"):
            for ours, theirs in zip(found[name], own[name], strict=True):
                self.expect(0 < ours <= theirs, f"{name} took {ours} ns, within the program's {theirs}")

    def test_opengl_es(self):
        self.expect_equal(len(self.traced("opengl", "es")[1].get("glDrawArrays", [])), 6, "draws")
