"""The transformer of transformer_step.py, for many steps. Prints the median step's time.

With the argument `torch` the steps run under torch.profiler, and a line of JSON has the kernels' totals.
With `emit_nvtx` there is one step, with an NVTX range for each operator.
With `turns` and two named pipes it takes turns with other processes, as turns.py describes.
"""

import contextlib
import json
import statistics
import sys
import time

import torch
from torch.profiler import ProfilerActivity, profile
from turns import time_in_turns

mode = sys.argv[1] if len(sys.argv) > 1 else ""
torch.manual_seed(0)
layer = torch.nn.TransformerEncoderLayer(1024, 16, 4096, batch_first=True)
model = torch.nn.TransformerEncoder(layer, 4).cuda().bfloat16()
tokens = torch.randn(8, 512, 1024, device="cuda", dtype=torch.bfloat16)


def timed_step() -> float:
    start = time.perf_counter()
    model(tokens).float().square().mean().backward()
    torch.cuda.synchronize()
    return time.perf_counter() - start


for _ in range(30):
    timed_step()
profiler = profile(activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]) if mode == "torch" else None
with profiler or torch.cuda.profiler.profile(), contextlib.ExitStack() as more:
    if mode == "emit_nvtx":
        more.enter_context(torch.autograd.profiler.emit_nvtx())
    if mode == "turns":
        seconds = time_in_turns(sys.argv[2], sys.argv[3], timed_step)
    else:
        seconds = [timed_step() for _ in range(1 if mode == "emit_nvtx" else 40)]

events = profiler.events() if profiler else []
on_gpu = [event for event in events if event.device_type == torch.autograd.DeviceType.CUDA]
times = [1000 * event.device_time for event in on_gpu if not event.name.startswith(("Memcpy", "Memset"))]
print(f"step_seconds {statistics.median(seconds):.6f}")
print(json.dumps({"count": len(times), "nanoseconds": sum(times)}))
