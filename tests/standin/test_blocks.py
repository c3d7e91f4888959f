"""`with kprof.profile()`, `top()` and `trace()`, in a Python that runs on the stand-in."""

import os
import sys
import textwrap
import unittest
from pathlib import Path

from standin import SCRIPT, StandInTest
from support import BUILD, require

PROGRAMS = Path(__file__).parent / "programs"
TORCH_PYTHON = os.environ.get("KPROF_TORCH_PYTHON", "KPROF_TORCH_PYTHON")
OLDEST_PYTHON = [*os.environ.get("KPROF_PYTHONS", "").split(), sys.executable][0]
START = "import kprof\nfrom notebook import *\n"
HELPERS = """
import contextlib, warnings

@contextlib.contextmanager
def fails(*words):
    try:
        yield
    except kprof.Error as error:
        assert all(word in str(error) for word in words), error
    else:
        raise AssertionError(f"no error about {words}")

def timed():
    # Of each shape, the launches after the first are timed in the program's own run.
    with kprof.profile(metrics="grid_size", options=["--filter-mode", "per-launch-config"]) as run:
        launch(name=b"linger"), launch(name=b"linger")
    return run.report.json()["other_launches"][0]["total_ns"]

def measures():
    with kprof.profile(metrics=COUNT) as run:
        launch(3)
    assert counted(run) == logged()[-1:], counted(run)
"""


class Blocks(StandInTest):
    def setUp(self):
        super().setUp()
        self.environment["PYTHONPATH"] = f"{BUILD}/python:{PROGRAMS}:{PROGRAMS}/site-packages"
        (self.folder / "tmp").mkdir()
        self.environment["TMPDIR"] = str(self.folder / "tmp")

    def python(self, code, start=START, python=OLDEST_PYTHON, before=()):
        """The code runs to its end, with no warning that it does not catch."""
        (self.folder / "cell.py").write_text(f"{start}{HELPERS}{textwrap.dedent(code)}\nprint('done')\n")
        done = self.execute(*before, python, "-Werror::UserWarning", "cell.py", f"{SCRIPT}.cubin")
        self.assertIn("done\n", done.stdout)
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])

    def test_random_blocks_count_rightly_and_change_nothing(self):
        for seed in range(4):
            with self.subTest(seed):
                command = [sys.executable, PROGRAMS / "random_blocks.py", f"{SCRIPT}.cubin", str(seed)]
                self.assertEqual(self.execute(*command, "blocks").stdout, self.execute(*command, "no").stdout)

    def test_each_block_has_its_own_request(self):
        self.python("""
            with kprof.profile(metrics=COUNT, kernels="stir") as run:
                launch(2), launch(5, name=b"stir")
            assert counted(run) == logged()[-1:]
            with kprof.profile(sections=["occupancy"], options=["-c", "1"]) as run:
                launch(7), launch(8)
            (only,) = run.report.launches
            assert only.grid[0] == 7 and COUNT not in only.metrics and "achieved_occupancy" in only.metrics
        """)

    def test_the_profilers_switch_does_nothing_between_blocks(self):
        self.python("""
            cuda.cuProfilerStart(), launch(), cuda.cuProfilerStop()
            measures()
        """)

    def test_cuda_may_start_within_a_block(self):
        for block in ("profile(metrics='grid_size')", "trace()"):
            code = f"""
                with kprof.{block} as run:
                    from notebook import *
                    launch(4)
                assert [each.grid[0] for each in run.report.launches] == [4]
                assert run.report.json()["processes"][0]["driver_version"] >= 12000
                measures()
            """
            self.python(code, "import kprof\n")

    def test_an_exception_leaves_the_report_and_the_program(self):
        self.python("""
            for error in (ValueError, KeyboardInterrupt):
                try:
                    with kprof.profile(metrics=COUNT) as run:
                        launch(2)
                        raise error
                except error:
                    assert counted(run) == logged()[-1:]
                else:
                    assert False
            measures()
            assert len(logged()) == 3
        """)

    def test_a_block_waits_for_its_own_work_and_holds_no_other(self):
        self.python("""
            for block in (kprof.trace, lambda: kprof.profile(metrics="grid_size")):
                launch(1, name=b"linger")
                with block() as run:
                    launch(2, name=b"linger")
                launch(3)
                assert [each.grid[0] for each in run.report.launches] == [2]
            assert 0.3e9 <= timed() < 0.85e9
        """)

    def test_top_has_samples_and_the_line_each_time(self):
        self.python("""
            for blocks in (2, 5):
                with kprof.top() as run:
                    launch(blocks, name=b"linger")
                (kernel,) = run.report.json()["ranking"]
                assert abs(kernel["metrics"]["issue_load"]["value"] - blocks) < blocks / 10, kernel
                assert kernel["python"]["function"] == "launch"
            exec(str(run.report).splitlines()[-1].strip() + " launch(name=b'stir'), launch(name=b'linger')")
            (only,) = run.report.launches
            assert only.kernel.function == "linger" and "source" in run.report.json()["launches"][0]
        """)

    def test_a_block_has_no_set_up(self):
        self.python("""
            with kprof.top() as run:
                launch(name=b"stir")
                for _ in range(600):
                    launch(), cuda.cuCtxSynchronize()
            assert sorted(kernel.launches for kernel in run.report.ranking) == [1, 600]
            assert "per-launch-config" in str(run.report).splitlines()[-1]
            with kprof.profile(metrics="duration") as run:
                launch(name=b"stir"), [launch() for _ in range(30)]
            assert sorted(kernel.launches for kernel in run.report.ranking) == [1, 30]
        """)

    def test_a_range_that_opened_earlier_is_known_to_each_block(self):
        self.python("""
            guest.guest_push(b"epoch")
            for step in (b"first", b"second"):
                with kprof.trace() as run:
                    guest.guest_push(step), launch(), guest.guest_pop()
                rows = run.report.json("--stats=nvtx_sum")["tables"]["nvtx_sum"]["rows"]
                assert {row["Range"].lstrip(":") for row in rows} == {"epoch", step.decode()}, rows
                with kprof.profile(metrics=COUNT, options=["--nvtx-include", "epoch/"]) as run:
                    launch()
                assert run.report.launches[0].nvtx == ("epoch",)
        """)

    def test_source_counts_come_each_time(self):
        self.python("""
            for _ in range(2):
                with kprof.profile(sections="source") as run:
                    launch()
                (only,) = run.report.json()["launches"]
                (line,) = only["source"]["lines"]
                assert line["executed"] > 0 and line["samples"] > 0
                with kprof.trace() as run:
                    launch()
                assert len(run.report.launches) == 1
        """)

    def test_code_from_before_a_block_of_counters_gets_samples(self):
        self.python("""
            launch()
            measures()
            with kprof.profile(sections="source") as run:
                launch()
            assert run.report.launches[0].metrics["source_samples"].value > 0
        """)

    def test_code_that_first_ran_between_blocks_gets_samples_unless_its_module_has_variables(self):
        self.python("""
            import notebook, pathlib, sys
            measures()
            folder = pathlib.Path(sys.argv[1]).parent
            plain, kernel, word = ctypes.c_void_p(), ctypes.c_void_p(), allocate()
            assert cuda.cuModuleLoadData(ctypes.byref(plain), (folder / "plain.cubin").read_bytes()) == 0
            assert cuda.cuModuleGetFunction(ctypes.byref(kernel), plain, b"count_one") == 0
            with_variables = (folder / "script.cubin").read_bytes()
            assert cuda.cuModuleLoadData(ctypes.byref(notebook.module), with_variables) == 0

            def both():
                launch()
                parameters = (ctypes.c_void_p * 1)(ctypes.addressof(word))
                assert cuda.cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, None, parameters, None) == 0

            both()
            warnings.simplefilter("ignore")
            with kprof.profile(sections="source") as run:
                both()
            assert [one.metrics["source_samples"].value for one in run.report.launches] == [None, 7000]
            assert "module has variables" in str(run.report.messages), run.report.messages
            assert words(word, 1) == [9]
        """)

    def test_builds_of_a_kernel_that_share_cuptis_crc_keep_their_own_code(self):
        self.python("""
            import sqlite3, sys, notebook
            image = bytearray(open(sys.argv[1], "rb").read())
            start = code_offset(image, b"mix")
            for kind, opcode in {"local": 0x983, "shared": 0x984, "global": 0x981}.items():
                image[start : start + 2] = opcode.to_bytes(2, "little")
                with kprof.profile(sections="source") as run:
                    assert cuda.cuModuleLoadData(ctypes.byref(notebook.module), bytes(image)) == 0
                    launch()
                run.report.save(f"{kind}.kprof")
                first = "select kind from instructions where address = 0"
                assert sqlite3.connect(f"{kind}.kprof").execute(first).fetchall() == [(kind,)], kind
        """)

    def test_borrowed_memory_goes_back(self):
        self.system(memory=1 << 30)
        self.python("""
            launch()
            before = free_bytes()
            measures()
            guest.guest_start()
            assert before - free_bytes() < 1 << 20
        """)

    def test_bad_requests_are_refused_and_cost_nothing(self):
        self.python("""
            for words, request in {
                "occupancy": {"sections": "ocupancy"},
                "--window": {"options": ["--window", "0"]},
                "whole program": {"options": ["--replay-mode", "application"]},
                "--ranks": {"options": ["--ranks", "1"]},
                "is no option": {"options": ["1"]},
                "report.save": {"options": ["-o", "mine"]},
                "--kill": {"options": ["--kill", "yes", "-c", "1"]},
                "--remote": {"options": ["--remote", "localhost"]},
            }.items():
                with fails(words), kprof.profile(**request):
                    assert False
            with kprof.trace() as run:
                with fails("no report"):
                    run.report
                with fails("nest"), kprof.top():
                    assert False
                launch()
            assert len(run.report.launches) == 1
            with fails("has been used"), run:
                assert False
            measures()
        """)

    def test_an_empty_block_warns(self):
        code = """
            def warned():
                with warnings.catch_warnings(record=True) as caught:
                    warnings.simplefilter("always")
                    with kprof.profile():
                        pass
                (warning,) = caught
                assert (warning.category, warning.filename) == (kprof.ProfilerWarning, __file__)
                return str(warning.message)
            assert "CUDA did not start" in warned()
            import notebook
            assert "the block launched no kernel" in warned()
        """
        self.python(code, "import kprof\n")

    def test_denied_counters_raise_and_leave_the_durations(self):
        self.system(counter_error=35)
        self.python("""
            with fails("ERR_NVGPUCTRPERM"), kprof.profile(metrics=[COUNT, "duration"]) as run:
                launch()
            (only,) = run.report.launches
            assert only.metrics[COUNT].reason == "no_counter_access" and only.metrics["duration"].value > 0
        """)

    def test_a_killed_kprof_costs_only_its_block(self):
        self.python("""
            for block in (kprof.trace, lambda: kprof.profile(metrics=COUNT)):
                with fails("no report"), block() as run:
                    launch()
                    run._kprof.kill(), run._kprof.wait()
                    fresh = allocate()
                    launch(target=fresh, name=b"stir")
                with kprof.profile(metrics=COUNT) as run:
                    launch(target=fresh)
                assert counted(run) == logged()[-1:]
            assert len(logged()) == 6
        """)

    def test_another_threads_kernels_stay_out_of_the_next_block(self):
        self.python("""
            import threading
            from one_kernel import context
            def work(stop):
                cuda.cuCtxPushCurrent_v2(context)
                while not stop.is_set():
                    launch(9, name=b"stir"), cuda.cuCtxSynchronize()
            warnings.simplefilter("ignore")
            for _ in range(8):
                (thread := threading.Thread(target=work, args=[stop := threading.Event()])).start()
                with kprof.trace():
                    launch(2)
                stop.set(), thread.join()
                with kprof.trace() as run:
                    launch(3)
                assert [each.grid[0] for each in run.report.launches] == [3]
        """)

    def test_a_worker_forked_in_a_block_does_not_keep_the_counters(self):
        self.python("""
            import multiprocessing
            with kprof.top():
                launch()
                pool = multiprocessing.get_context("fork").Pool(1)
            with pool, kprof.top() as run:
                launch(2, name=b"linger")
            assert run.report.ranking[0].metrics["issue_load"].value > 0
        """)

    def test_ctrl_c_ends_the_wait_for_a_kernel_that_waits_for_the_program(self):
        self.python("""
            import os, signal, threading
            signal.signal(signal.SIGINT, signal.default_int_handler)
            flag = allocate(pinned=True)
            try:
                with kprof.profile(metrics=COUNT, options=["--wait-limit", "0.1"]) as run:
                    launch(target=flag, name=b"await")
                    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
            except KeyboardInterrupt:
                ctypes.c_uint32.from_address(flag.value).value = 1
            assert logged() == [(1, 1)], "it did not see the flag"
            assert run.report.launches[0].reason == "still_running"
            measures()
        """)

    def test_what_one_block_learns_of_a_kernel_serves_the_next(self):
        self.python("""
            warnings.simplefilter("ignore")
            pinned = ctypes.c_void_p()
            assert cuda.cuMemHostAlloc(ctypes.byref(pinned), SIZE(8 << 20), 0) == 0
            with kprof.profile(metrics=COUNT) as run:
                launch(target=pinned, hidden=1 << 40)
            assert run.report.launches[0].reason == "not_replayable"
            with kprof.profile(metrics=COUNT) as run:
                launch(name=b"stir"), launch(target=pinned, hidden=1 << 40)
            assert counted(run) == logged()[-2:]
        """)

    def test_ranges_that_have_closed_are_not_in_later_reports(self):
        self.python("""
            guest.guest_push(b"closed long ago"), guest.guest_pop()
            with kprof.trace() as run:
                launch()
            assert b"closed long ago" not in run.report.save("run").read_bytes()
        """)

    def test_a_context_that_has_not_been_used_is_described(self):
        code = """
            import ctypes, socket
            socket.setdefaulttimeout(30)
            cuda = ctypes.CDLL("libcuda.so.1")
            context = ctypes.c_void_p()
            assert cuda.cuInit(0) + cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
            warnings.simplefilter("ignore")
            with kprof.trace() as run:
                assert cuda.cuCtxPushCurrent_v2(context) + cuda.cuCtxSynchronize() == 0
            assert [device["name"] for device in run.report.json()["devices"]] == ["Stand-in"]
        """
        self.python(code, "import kprof\n")

    def test_a_late_import_is_refused(self):
        code = """
            with fails("before kprof was imported", "Restart"), kprof.trace():
                assert False
        """
        self.python(code, "from notebook import *\nimport kprof\n")

    def test_the_command_keeps_its_place(self):
        code = """
            launch()
            with fails("runs under the kprof command"), kprof.profile():
                assert False
        """
        self.python(code, before=[self.program, "--metrics", "grid_size", "-o", "outer"])
        self.assertEqual(len(self.json("-i", "outer.kprof")["launches"]), 1)

    def test_children_are_left_alone_or_have_blocks_of_their_own(self):
        code = f"""
            import os, subprocess, sys
            def in_child(action):
                if (child := os.fork()) == 0:
                    action()
                    os._exit(0)
                assert os.waitpid(child, 0)[1] == 0
            def own_block():
                exec("from notebook import *", globals())
                measures()
            def refused():
                with fails("forked"), kprof.trace():
                    pass
            in_child(own_block)
            from notebook import *
            with kprof.profile(metrics=COUNT) as run:
                launch()
                in_child(refused)
                subprocess.run([{str(SCRIPT)!r}, "new:a:device", "mix:a"], check=True)
                launch()
            assert counted(run) == logged()
        """
        self.python(code, "import kprof\n")

    def test_another_profiler_works_between_blocks(self):
        self.python("""
            for _ in range(2):
                assert guest.guest_start() == 0
                launch(), launch(), logged()
                with fails("another profiler"), kprof.trace():
                    assert False
                assert guest.guest_stop() == 2
                assert 0.3e9 <= timed() < 0.85e9
                with kprof.trace() as run:
                    launch(name=b"linger")
                assert 0.3e9 <= run.report.ranking[0].total_ns < 0.85e9
            guest.guest_tear_down()
            measures()
        """)

    def test_another_profiler_ends_a_block(self):
        self.python("""
            for block in (kprof.trace, lambda: kprof.profile(metrics=COUNT)):
                with fails("uses CUPTI too"), block() as run:
                    launch(2)
                    assert guest.guest_start() == 0
                    launch(3), logged()
                    assert guest.guest_stop() == 1
                    guest.guest_tear_down()
                assert [each.grid[0] for each in run.report.launches] == [2]
            measures()
        """)

    def test_no_block_begins_once_cupti_was_shut_down(self):
        self.python("""
            import os
            ctypes.CDLL(os.environ["KPROF_CUPTI"]).cuptiFinalize()
            with fails("lost track"), kprof.profile():
                assert False
        """)

    def test_pytorchs_operators_are_followed_only_within_blocks(self):
        code = """
            import torch
            from library import Launching
            has_hooks = ctypes.CDLL(torch.__path__[0] + "/lib/libtorch_cpu.so")._ZN2at18hasGlobalCallbacksEv
            has_hooks.restype = ctypes.c_bool
            for _ in range(2):
                with kprof.top() as run:
                    Launching.apply(torch.ones(3, requires_grad=True)).sum().backward()
                    assert has_hooks()
                assert not has_hooks()
                (kernel,) = run.report.json()["ranking"]
                assert (kernel["operator"], kernel["python"]["file"]) == ("LaunchingBackward", __file__)
        """
        self.python(code, python=TORCH_PYTHON)


require([TORCH_PYTHON])
unittest.main()
