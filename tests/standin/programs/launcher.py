"""Launches a kernel from many kinds of Python frame, and prints each launch's stack as Python sees it."""

import ctypes
import json
import struct
import sys
import threading
import traceback
from pathlib import Path

ctypes.CDLL("libtwins.so", ctypes.RTLD_GLOBAL)
cuda = ctypes.CDLL("libcuda.so.1")
context, module, kernel, buffer = (ctypes.c_void_p() for _ in range(4))
assert cuda.cuInit(0) == 0
assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
assert cuda.cuCtxPushCurrent_v2(context) == 0
assert cuda.cuModuleLoadData(ctypes.byref(module), Path(sys.argv[1]).read_bytes()) == 0
assert cuda.cuModuleGetFunction(ctypes.byref(kernel), module, b"mix") == 0
assert cuda.cuMemAlloc_v2(ctypes.byref(buffer), ctypes.c_size_t(4096)) == 0
job = ctypes.create_string_buffer(2 * struct.pack("QQII", buffer.value, 0, 0, 4) + bytes(8))
arguments = (kernel, 1, 1, 1, 32, 1, 1, 0, None, (ctypes.c_void_p * 1)(ctypes.addressof(job)), None)
stacks = []


def note():
    frames = reversed(traceback.extract_stack()[:-1])
    stacks.append([f"{frame.name} at {frame.filename}:{frame.lineno}" for frame in frames])


def launch():
    assert (note(), cuda.cuLaunchKernel(*arguments), cuda.cuCtxSynchronize()) == (None, 0, 0)


def generator():
    yield launch()
    yield launch()


class Layer:
    def __init__(self):
        launch()


def größe_計算():
    return [launch() for _ in range(2)]


def on_another_thread():
    cuda.cuCtxPushCurrent_v2(context)
    launch()


list(generator())
for _ in range(30):
    Layer()
größe_計算()
# Each of these is likely to take the address of the one before.
for number in range(5):
    exec(compile("\n" * number + "launch()", f"{Path(__file__).parent}/cell-é{number}.py", "exec"))
thread = threading.Thread(target=on_another_thread)
thread.start()
thread.join()
print(json.dumps(stacks))
