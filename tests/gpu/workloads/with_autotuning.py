"""A Triton kernel that is tuned at its first launch, then steps of it and a product for several bursts."""

import torch
import triton
import triton.language as tl


@triton.autotune([triton.Config({"block": 128 << n}, num_warps=1 << n) for n in (1, 2, 3)], key=["count"])
@triton.jit
def exponential(inputs, outputs, count, block: tl.constexpr):
    places = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(outputs + places, tl.exp(tl.load(inputs + places, places < count)), places < count)


inputs = torch.randn(1 << 25, device="cuda")
outputs = torch.empty_like(inputs)
weights = torch.randn(4096, 4096, device="cuda").half()
for _ in range(3000):
    exponential[lambda meta: (len(inputs) // meta["block"],)](inputs, outputs, len(inputs))
    product = weights @ weights
torch.cuda.synchronize()
