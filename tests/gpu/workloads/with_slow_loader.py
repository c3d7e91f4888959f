"""Trains on batches that come too slowly, and prints for how many nanoseconds it waited for them."""

import time

import torch

STEPS = 30


class SlowBatches:
    def __len__(self):
        return STEPS + 1

    def __getitem__(self, index):
        time.sleep(0.15 if index == 1 else 0.1)  # so that the two workers do not end together
        return torch.full((256,), float(index))


def step(batch):
    model(batch.cuda()).sum().backward()
    torch.cuda.synchronize()


model = torch.nn.Linear(256, 256).cuda()
batches = iter(torch.utils.data.DataLoader(SlowBatches(), num_workers=2))
step(next(batches))
waited = 0
with torch.cuda.profiler.profile():
    step(torch.ones(1, 256))
    for _ in range(STEPS):
        start = time.monotonic_ns()
        batch = next(batches)
        waited += time.monotonic_ns() - start
        step(batch)
print(waited)
