"""awkward_opencl.py SCENARIO: uses OpenCL as few programs do, and prints what it sees."""

import _ctypes
import ctypes
import os
import signal
import sys
import time
from ctypes import byref, c_size_t, c_uint, c_ulong, c_void_p

OUT_OF_ORDER, QUEUE_REFERENCES, EXECUTION_STATUS = 1, 0x1092, 0x11D3


class Device:
    def __init__(self, flags=0):
        self.cl = ctypes.CDLL("libOpenCL.so.1")
        platform, device = c_void_p(), c_void_p()
        self.cl.clGetPlatformIDs(1, byref(platform), None)
        self.cl.clGetDeviceIDs(platform, c_ulong(0xFFFFFFFF), 1, byref(device), None)
        self.context = self.create("Context", None, 1, byref(device), None, None)
        self.queue = self.create("CommandQueue", self.context, device, c_ulong(flags))

    def create(self, kind, *arguments):
        function = getattr(self.cl, "clCreate" + kind)
        function.restype = c_void_p
        return c_void_p(function(*arguments, None))

    def fill(self, after=None):
        buffer, event = self.create("Buffer", self.context, c_ulong(0), c_size_t(64), None), c_void_p()
        pattern = (byref(c_uint()), c_size_t(4), c_size_t(0), c_size_t(64))
        waits = (1, byref(after)) if after else (0, None)
        assert self.cl.clEnqueueFillBuffer(self.queue, buffer, *pattern, *waits, byref(event)) == 0
        return event

    def fill_unnoticed(self, count):
        """They end with no later call that waits or queues."""
        gate, status = self.create("UserEvent", self.context), c_uint(1)
        events = [self.fill(gate) for _ in range(count)]
        self.cl.clSetUserEventStatus(gate, 0)
        while status.value != 0:
            self.cl.clGetEventInfo(events[-1], EXECUTION_STATUS, c_size_t(4), byref(status), None)
        for event in events:
            self.cl.clReleaseEvent(event)


def terminated():
    device = Device()
    device.fill_unnoticed(3)
    device.fill(device.create("UserEvent", device.context))
    signal.raise_signal(signal.SIGTERM)


def unloaded():
    for _ in range(2):
        device = Device()
        device.fill_unnoticed(2)
        _ctypes.dlclose(device.cl._handle)
        time.sleep(0.2)


def forked():
    device = Device()
    device.fill_unnoticed(5)
    if os.fork() == 0:
        device.cl.clReleaseCommandQueue(device.queue)
        os._exit(0)
    os.wait()


def out_of_order():
    device = Device(OUT_OF_ORDER)
    device.fill(device.create("UserEvent", device.context))
    for _ in range(6):
        device.cl.clWaitForEvents(1, byref(device.fill()))


def references():
    device, count = Device(), c_uint()
    device.fill_unnoticed(5)
    time.sleep(0.01)
    device.cl.clGetCommandQueueInfo(device.queue, QUEUE_REFERENCES, c_size_t(4), byref(count), None)
    print(count.value < 4)  # the vendor may still hold the last


globals()[sys.argv[1]]()
