"""What the tests' blocks share. Importing it starts CUDA."""

import ctypes
import struct

guest = ctypes.CDLL("libguest-profiler.so")

from one_kernel import arguments, buffer, cuda, module  # noqa: E402

COUNT = "smsp__inst_executed.sum"
SIZE = ctypes.c_size_t


def launch(blocks=1, target=buffer, hidden=0, name=b"mix"):
    """Updates the target in place. With `hidden`, no argument holds its address."""
    kernel = ctypes.c_void_p()
    assert cuda.cuModuleGetFunction(ctypes.byref(kernel), module, name) == 0
    route = struct.pack("QQII", (target.value - hidden) % 2**64, hidden, 0, 4)
    job = ctypes.create_string_buffer(2 * route + bytes(8))
    parameters = (ctypes.c_void_p * 1)(ctypes.addressof(job))
    assert cuda.cuLaunchKernel(kernel, blocks, *arguments()[2:-2], parameters, None) == 0


def allocate(pinned=False):
    memory = ctypes.c_void_p()
    place = ctypes.byref(memory), SIZE(4096)
    assert (cuda.cuMemHostAlloc(*place, 0) if pinned else cuda.cuMemAlloc_v2(*place)) == 0
    assert cuda.cuMemsetD32Async(memory, 7, SIZE(1024), None) == 0
    return memory


def words(address, count=4):
    copy = (ctypes.c_uint32 * count)()
    assert cuda.cuMemcpyDtoHAsync_v2(copy, address, SIZE(4 * count), None) == 0
    assert cuda.cuCtxSynchronize() == 0
    return list(copy)


def logged():
    """The blocks and the count of each launch so far, as its kernel saw them."""
    log = ctypes.c_void_p()
    assert cuda.cuModuleGetGlobal_v2(ctypes.byref(log), ctypes.byref(SIZE()), module, b"kernel_log") == 0
    entries = words(log, 1 + 2 * words(log, 1)[0])[1:]
    return list(zip(entries[::2], entries[1::2], strict=True))


def counted(run):
    return [(launch.grid[0], launch.metrics[COUNT].value) for launch in run.report.launches]


def free_bytes():
    free = SIZE()
    assert cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(SIZE())) == 0
    return free.value


def code_offset(cubin, kernel):
    """Where a kernel's first instruction lies."""
    table, size, count, names = struct.unpack_from("<40xQ10xHHH", cubin)
    sections = [struct.unpack_from("<I20xQ", cubin, table + index * size) for index in range(count)]
    wanted = b".text." + kernel + b"\0"
    return next(start for name, start in sections if cubin.startswith(wanted, sections[names][1] + name))
