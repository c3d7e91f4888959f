"""hooked.py CUBIN ENGINE: launches from a native thread's callback, and prints its nanoseconds."""

import ctypes
import sys
import time

from one_kernel import arguments, context, cuda

spent = []


def hook():
    start = time.thread_time_ns()
    while time.thread_time_ns() < start + 10_000_000:
        for _ in range(2000):
            pass
    spent.append(time.thread_time_ns() - start)
    assert cuda.cuCtxPushCurrent_v2(context) == 0
    assert cuda.cuLaunchKernel(*arguments()) + cuda.cuCtxSynchronize() == 0
    assert cuda.cuCtxPopCurrent_v2(ctypes.byref(context)) == 0


ctypes.CDLL(sys.argv[2]).run_engine(51, ctypes.CFUNCTYPE(None)(hook))
print(sum(spent[1:]))
