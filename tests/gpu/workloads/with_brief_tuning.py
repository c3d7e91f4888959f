"""Triton tunes a kernel in few launches, between a good build and one with small blocks; then three steps."""

from functools import partial

import torch
import triton
import triton.language as tl

BUILDS = [triton.Config({"block": 32}, num_warps=1), triton.Config({"block": 1024}, num_warps=4)]


@triton.autotune(BUILDS, key=["count"], do_bench=partial(triton.testing.do_bench, warmup=1, rep=2))
@triton.jit
def exponential(inputs, outputs, count, block: tl.constexpr):
    places = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(outputs + places, tl.exp(tl.load(inputs + places, places < count)), places < count)


inputs = torch.randn(1 << 24, device="cuda")
outputs = torch.empty_like(inputs)
for _ in range(3):
    exponential[lambda meta: (len(inputs) // meta["block"],)](inputs, outputs, len(inputs))
torch.cuda.synchronize()
print("block", exponential.best_config.kwargs["block"])
