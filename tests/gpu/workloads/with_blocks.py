"""Blocks around each framework's kernels. Each scenario asserts what it needs."""

import math
import sys
import time

import numpy

if sys.argv[2:] == ["torch_first"]:
    import torch  # noqa: F401

import kprof

BLOCKS = "sm__ctas_launched.sum"
COUNT = 1 << 26  # more than L2 holds


def check(add_one, read):
    """`add_one` adds 1 to COUNT zeros, in place. Every kind of block goes around it, twice."""
    add_one()
    times = []
    for _ in range(2):
        with kprof.profile(metrics=[BLOCKS, "duration"]) as run:
            add_one()
        (launch,) = run.report.launches
        assert launch.metrics[BLOCKS].value == math.prod(launch.grid), launch.metrics
        with kprof.profile() as run:
            add_one()
        assert run.report.launches[0].metrics["achieved_occupancy"].value > 0
        for block in (kprof.trace, kprof.top):
            with block() as run:
                add_one()
            (kernel,) = run.report.ranking
            assert (kernel.launches, kernel.kernel) == (1, launch.kernel)
            times.append(kernel.total_ns)
        with kprof.profile(metrics=BLOCKS, options=["--filter-mode", "per-launch-config"]) as run:
            add_one(), add_one()
        times.append(run.report.json()["other_launches"][0]["total_ns"])
    assert max(times) < 2 * min(times), times
    assert (numpy.asarray(read()) == 13).all()
    return times


def torch_and_its_profiler():
    import torch

    cells = torch.zeros(COUNT, device="cuda")
    for _ in range(2):
        times = check(lambda: cells.add_(1), cells.cpu)
        with torch.profiler.profile() as profiler:
            cells.sub_(13)
            torch.cuda.synchronize()
        (kernel,) = (event for event in profiler.events() if "elementwise" in event.name)
        assert min(times) / 2 < 1e3 * kernel.device_time < 2 * max(times), (kernel.device_time, times)


def torch_after_a_pause():
    """As in a notebook. A kernel starts soon after its call, whichever clock CUPTI had before."""
    import torch

    cells = torch.zeros(COUNT, device="cuda")
    for step in range(3):
        with kprof.trace() as run:
            cells.add_(1)
        calls = run.report.json("--stats=cuda_api_trace")["tables"]["cuda_api_trace"]["rows"]
        assert not [call for call in calls if "Event" in call["Name"] or "Synchronize" in call["Name"]]
        (call,) = (call for call in calls if call["Name"].startswith("cudaLaunchKernel"))
        assert 0 < run.report.launches[0].start_ns - call["Start (ns)"] < 1e9, step
        if step == 0:
            time.sleep(15)
        else:
            with torch.profiler.profile():
                cells.add_(1)


def torch_graph_made_earlier():
    import torch

    cells = torch.zeros(COUNT, device="cuda")
    cells.add_(0)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        cells.add_(1)
    check(graph.replay, cells.cpu)


def torch_sampled():
    import torch

    cells = torch.zeros(4 * COUNT, device="cuda")
    for _ in range(2):
        with kprof.top() as run:
            for _ in range(1000):
                cells.add_(1)
        (kernel,) = run.report.ranking
        expected = 8e9 * cells.numel() * kernel.launches / kernel.total_ns
        assert abs(kernel.metrics["dram_bandwidth"].value / expected - 1) < 0.1, (kernel.metrics, expected)
        assert (kernel.line.file, kernel.operator.partition(",")[0]) == (__file__, "aten::add_")
        with kprof.profile(metrics="dram__bytes_read.sum") as run:
            cells.add_(1)
        assert abs(run.report.launches[0].metrics["dram__bytes_read.sum"].value / cells.nbytes - 1) < 0.05


def triton_kernel():
    import torch
    import triton
    import triton.language as tl

    @triton.jit
    def add_one(cells, size: tl.constexpr):
        places = cells + tl.program_id(0) * size + tl.arange(0, size)
        tl.store(places, tl.load(places) + 1)

    globals()["tl"] = tl  # where Triton looks for it
    cells = torch.zeros(COUNT, device="cuda")
    add_one[(COUNT // 1024,)](torch.empty_like(cells), 1024)
    with kprof.top():
        torch.ones_like(cells)
    check(lambda: add_one[(COUNT // 1024,)](cells, 1024), cells.cpu)
    add_one[(COUNT // 256,)](cells, 256)
    # These first run before any block, within their own, and between two.
    for size in (1024, 512, 256):
        with kprof.profile(set="full") as run:
            add_one[(COUNT // size,)](cells, size)
        source = run.report.json()["launches"][0]["source"]
        for column in ("executed", "samples"):
            assert any(row[column] for row in source["lines"]), (size, column, run.report.messages)
    table = kprof.sweep(lambda size: add_one[(COUNT // size,)](cells, size), [{"size": 128}, {"size": 2048}])
    assert len(table.to_pandas()) == 2


def cupy_kernel():
    import cupy

    cells = cupy.zeros(COUNT, cupy.float32)
    check(lambda: cupy.add(cells, 1, out=cells), cells.get)


def numba_kernel():
    numpy.row_stack = numpy.vstack  # some releases of numba-cuda need it
    from numba import cuda

    @cuda.jit
    def add_one(cells):
        cells[cuda.grid(1)] += 1

    cells = cuda.to_device(numpy.zeros(COUNT, numpy.float32))
    check(lambda: add_one[COUNT // 256, 256](cells), cells.copy_to_host)


def jax_kernel():
    import jax

    step = jax.jit(lambda values: values + 1, donate_argnums=0)
    cells = [jax.device_put(numpy.zeros(COUNT, numpy.float32))]
    check(lambda: cells.append(step(cells.pop()).block_until_ready()), lambda: cells[0])


if __name__ == "__main__":
    globals()[sys.argv[1]]()
