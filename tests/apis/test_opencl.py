"""--trace opencl, on whichever platform comes first; in CI that is PoCL."""

import os
import unittest
from pathlib import Path

from support import BUILD, by, require
from traced import ApiTest

PROGRAM = BUILD / "tests/apis/with_opencl"
TOOLKITS = os.environ.get("KPROF_TOOLKITS", "").split()


class OpenCl(ApiTest):
    def test_counts_and_times_are_the_programs_own(self):
        self.check(self.trace("opencl", PROGRAM))

    @unittest.skipUnless(TOOLKITS, "KPROF_TOOLKITS names no toolkit")
    def test_behind_the_cuda_toolkits_loader_which_loads_no_layers(self):
        (loader,) = Path(TOOLKITS[-1]).glob("targets/*/lib/libOpenCL.so.1")
        self.environment["LD_PRELOAD"] = str(loader)
        self.check(self.trace("opencl", PROGRAM, unseen=["clGetPlatformIDs"]))

    def check(self, times):
        transfers = {
            f"clEnqueue{name}": 1 for name in ("WriteBuffer", "ReadBuffer", "MapBuffer", "UnmapMemObject")
        }
        self.assertEqual(self.instances("opencl_gpu_sum"), {"churn": 5, "bump": 303} | transfers)
        self.assertEqual(self.instances("opencl_gpu_sum", "-k", "churn"), {"churn": 5} | transfers)
        work = self.rows("opencl_gpu_trace")
        self.assertEqual([row["Duration (ns)"] for row in work if row["Name"] == "churn"], times)
        sizes = {name: row["Bytes"] for name, row in by("Name", work).items() if row["Bytes"]}
        self.assertEqual(
            sizes, {"clEnqueueWriteBuffer": 4 << 16, "clEnqueueReadBuffer": 2 << 16, "clEnqueueMapBuffer": 64}
        )
        self.assertTrue(all(row["API Start (ns)"] <= row["Start (ns)"] for row in work))
        self.assertEqual(len({row["TID"] for row in work}), 2)
        self.assertEqual(len({row["Queue"] for row in work}), 3)

        failures = by("Name", self.rows("opencl_api_failures"))
        errors = {"clCreateKernel": "CL_INVALID_KERNEL_NAME", "clCreateBuffer": "CL_INVALID_BUFFER_SIZE"}
        errors["clGetEventProfilingInfo"] = "CL_PROFILING_INFO_NOT_AVAILABLE"
        self.assertEqual({name: row["Error"] for name, row in failures.items()}, errors)
        self.assertRegex(
            "\n".join(failures["clCreateBuffer"]["Call Stack"][:2]), "make_mistakes.*with_opencl.cpp"
        )

        events = self.perfetto()
        self.assertEqual(sum(event["ph"] == "f" for event in events), len(work))
        self.assertIn({"name": "OpenCL queue 1"}, [event.get("args") for event in events])
        self.assertEqual(
            list(self.json("report", "run.kprof")["tables"]),
            ["opencl_api_sum", "opencl_gpu_sum", "opencl_api_failures"],
        )

    def test_counters_are_not_supported(self):
        done = self.kprof("trace", "--trace", "opencl", "--counters", PROGRAM, status=2)
        self.assertIn("counters are not supported for OpenCL", done.stderr)
        errors = self.kprof(PROGRAM).stderr
        self.assertIn("Counters are not supported", errors)
        self.assertIn("kprof trace --trace opencl", errors)


if __name__ == "__main__":
    require([PROGRAM])
    unittest.main()
