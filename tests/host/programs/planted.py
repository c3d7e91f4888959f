"""planted.py CUBIN CAUSE: keeps the GPU waiting for one reason, and prints for how many nanoseconds."""

import hashlib
import multiprocessing
import os
import sys
import threading
import time

STEPS = 25
CAUSE = sys.argv[2]


def work(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(20_000):
            pass


def produce(queue, wanted):
    while True:
        wanted.acquire()
        time.sleep(0.03)
        queue.put(0)


class SlowSamples:
    def __len__(self):
        return STEPS + 1

    def __getitem__(self, index):
        # The two workers end in turn, whenever each began. If they ended together, neither would be named.
        time.sleep(0.06 - (time.monotonic() + 0.03 * index) % 0.06)
        return index


def echo(connection):
    while True:
        time.sleep(connection.recv())
        connection.send(0)


def rival():
    work(60)


def hold(lock, turns):
    for _ in range(STEPS):
        turns.acquire()
        time.sleep(0.03)
        lock.release()


# Processes are forked before CUDA starts.
forks = multiprocessing.get_context("fork")
if CAUSE == "queue":
    queue, wanted = forks.Queue(), forks.Semaphore(0)
    forks.Process(target=produce, args=(queue, wanted), daemon=True).start()
if CAUSE == "socket":
    near, far = forks.Pipe()
    forks.Process(target=echo, args=[far], daemon=True).start()
if CAUSE == "pool":
    pool = forks.Pool(1)
if CAUSE == "timeout":
    threading.Thread(target=hashlib.pbkdf2_hmac, args=("sha1", b"", b"", 10**9), daemon=True).start()
if CAUSE == "loader":
    import torch

    batches = iter(torch.utils.data.DataLoader(SlowSamples(), num_workers=2, multiprocessing_context=forks))
    next(batches)
if CAUSE == "module":
    import torch

    layer, inputs = torch.nn.Linear(512, 512), torch.ones(512, 512)
if CAUSE == "cores":
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    for _ in range(2):
        forks.Process(target=rival, daemon=True).start()
if CAUSE == "lock":
    lock, turns = threading.Lock(), threading.Semaphore(0)
    lock.acquire()
    threading.Thread(target=hold, args=(lock, turns), daemon=True).start()

from one_kernel import arguments, cuda  # noqa: E402


def wait():
    if CAUSE == "sleep":
        time.sleep(0.03)  # sleep
    elif CAUSE == "lock":
        turns.release()
        lock.acquire()  # lock
    elif CAUSE == "queue":
        wanted.release()
        queue.get(timeout=60)  # queue
    elif CAUSE == "socket":
        near.send(0.03)
        near.recv()
    elif CAUSE == "pool":
        pool.apply(time.sleep, [0.03])
    elif CAUSE == "timeout":
        threading.Event().wait(0.03)
    elif CAUSE == "loader":
        next(batches)  # loader
    elif CAUSE == "module":
        layer(inputs)  # module
    else:
        work(0.03)


def launch():
    assert cuda.cuLaunchKernel(*arguments()) + cuda.cuCtxSynchronize() == 0


launch()
elapsed = on_cpu = 0
for _ in range(STEPS):
    start, cpu_start = time.monotonic_ns(), time.thread_time_ns()
    wait()
    elapsed += time.monotonic_ns() - start
    on_cpu += time.thread_time_ns() - cpu_start
    launch()
print(on_cpu if CAUSE == "python" else elapsed - on_cpu, flush=True)
if CAUSE == "timeout":
    os._exit(0)
