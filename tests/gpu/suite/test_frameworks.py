"""Frameworks print the same results under kprof, and it lists as many launches as CUPTI's tracing counts."""

from suite.harness import MULTI_PASS, GpuTest, Mode
from suite.scenarios import Scenario, Scenarios, all_measured


def framework_environment(caches):
    """Deterministic, frugal with memory, and compiling only once for all runs."""
    return {
        "CUBLAS_WORKSPACE_CONFIG": ":4096:8",
        "OMP_NUM_THREADS": "1",
        "TORCHINDUCTOR_COMPILE_THREADS": "1",
        "TORCHINDUCTOR_CACHE_DIR": str(caches / "inductor"),
        "TRITON_CACHE_DIR": str(caches / "triton"),
        "CUPY_CACHE_DIR": str(caches / "cupy"),
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
        "JAX_COMPILATION_CACHE_DIR": str(caches / "jax"),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
        "JAX_PERSISTENT_CACHE_MIN_ENTRY_SIZE_BYTES": "-1",
        "NCCL_SOCKET_IFNAME": "lo",
        "NCCL_NET": "Socket",
        "NCCL_RAS_ENABLE": "0",
    }


class Workload(Scenarios):
    options = ("--profile-from-start", "off")
    variables = {}

    def environment(self):
        return {**framework_environment(self.setup.caches), **self.variables}

    def reference_environment(self):
        return {**self.environment(), "KERNEL_COUNTER": str(self.installed("libkernel_counter.so"))}

    def start_order(self):
        # The runs without kprof fill the compilers' caches, and the others wait for them.
        return -2 if self._testMethodName == "test_unprofiled" else 1


class Torch(Workload):
    needs_modules = ("torch", "triton")
    program = "with_torch.py"


class FrameworkTorchCompile(Torch, GpuTest):
    scenarios = all_measured("compiled")


class FrameworkTorch(Torch, GpuTest):
    scenarios = (
        *all_measured("eager", "cuda_graph"),
        Scenario("triton_kernel", launches=3),
        Scenario("nccl", {"nccl*": {"collective"}}),
    )


class FrameworkTorchExpandable(Torch, GpuTest):
    variables = {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}
    scenarios = all_measured("expandable_segments")


class FrameworkTorchFromStart(Torch, GpuTest):
    """The whole program, with its set-up and its graph capture. Too many launches for the other modes."""

    options = ()
    variables = {"PROFILE_WHOLE_PROGRAM": "1"}
    scenarios = all_measured("eager", "cuda_graph", "data_loader")
    test_one_pass = test_one_pass_window_1 = test_multi_pass_window_1 = None


class FrameworkTorchProfiler(GpuTest):
    needs_modules = Torch.needs_modules

    def start_order(self):
        return -2

    def test_kprof_makes_way(self):
        command = self.command(Torch.program, "own_profiler")
        run = self.profile(Mode(MULTI_PASS).options(), command, env=framework_environment(self.setup.caches))
        self.expect("own_profiler" in run.scenarios(), "the program did not finish")
        reasons = [launch["reason"] for launch in run.launches]
        self.expect_equal(reasons, [None, None, "cupti_in_use", None, "cupti_in_use", None], "reasons")
        self.expect_outcomes([launch for launch in run.launches if launch["method"]], MULTI_PASS)
        self.expect_own_counters(run.launches)
        self.expect_message(run, "cupti_in_use")


class FrameworkJax(Workload, GpuTest):
    needs_modules = ("jax",)
    program = "with_jax.py"
    scenarios = all_measured("descent")


class FrameworkCupy(Workload, GpuTest):
    needs_modules = ("cupy",)
    program = "with_cupy.py"
    scenarios = (Scenario("nvrtc_kernel", launches=2), Scenario("array_operations"))


class DriverApi(Workload, GpuTest):
    program = "driver_api.py"
    scenarios = (Scenario("modules", launches=4),)
