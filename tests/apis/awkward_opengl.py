"""awkward_opengl.py SCENARIO: uses OpenGL as few programs do, and prints what it sees."""

import _ctypes
import ctypes
import os
import signal
import sys
import threading
import time
from ctypes import CFUNCTYPE, byref, c_int, c_uint, c_void_p

SURFACELESS, OPENGL_API, NONE = 0x31DD, 0x30A2, 0x3038
PBUFFER_FOR_OPENGL = (0x3033, 1, 0x3040, 8)
SIZE = (0x3057, 16, 0x3056, 16)
CORE_PROFILE = (0x3098, 3, 0x30FB, 3, 0x30FD, 1)
SAMPLES_PASSED, QUERY_RESULT, QUERY_BUFFER, QUERY_BUFFER_BINDING = 0x8914, 0x8866, 0x9192, 0x9193


def attributes(*values):
    return (c_int * (len(values) + 1))(*values, NONE)


class Display:
    def __init__(self, profile=()):
        self.library = ctypes.CDLL("libEGL.so.1")
        self.handle, self.config = self.call("GetPlatformDisplay", SURFACELESS, None, None), c_void_p()
        self.egl("Initialize", None, None)
        self.egl("ChooseConfig", attributes(*PBUFFER_FOR_OPENGL), byref(self.config), 1, byref(c_int()))
        self.call("BindAPI", OPENGL_API)
        self.first = self.egl("CreateContext", self.config, None, attributes(*profile))
        self.second = self.egl("CreateContext", self.config, self.first, attributes(*profile))
        self.surface = self.new_surface()
        self.enter(self.first)

    def call(self, name, *arguments):
        function = getattr(self.library, "egl" + name)
        function.restype = c_void_p
        return c_void_p(function(*arguments))

    def egl(self, name, *arguments):
        return self.call(name, self.handle, *arguments)

    def gl(self, name, *arguments):
        return CFUNCTYPE(c_uint)(self.call("GetProcAddress", b"gl" + name.encode()).value)(*arguments)

    def new_surface(self):
        return self.egl("CreatePbufferSurface", self.config, attributes(*SIZE))

    def enter(self, context, surface=None):
        surface = surface or self.surface if context else None
        return self.egl("MakeCurrent", surface, surface, context)

    def clear(self, count=1):
        for _ in range(count):
            self.gl("Clear", 0x4000)


def terminated(display):
    display.clear(3)
    display.gl("Finish")
    display.clear()
    signal.raise_signal(signal.SIGTERM)


def unloaded(display):
    for _ in range(20):
        display.clear()
        display.enter(None)
        display.egl("Terminate")
        _ctypes.dlclose(display.library._handle)
        display = Display()
    display.clear()
    _ctypes.dlclose(display.library._handle)
    sys.exit()


def forked(display):
    display.clear(5)
    if os.fork() == 0:
        display.egl("DestroyContext", display.second)
        os._exit(0)
    os.wait()


def own_names(display):
    display.clear()
    display.gl("BeginQuery", SAMPLES_PASSED, 1)
    display.gl("Recti", -1, -1, 1, 1)
    display.gl("EndQuery", SAMPLES_PASSED)
    display.clear(100)
    display.gl("GetQueryObjectuiv", 1, QUERY_RESULT, byref(samples := c_uint()))
    print(samples.value)


def core_retry(display):
    turn = threading.Barrier(2)

    def hold():
        display.call("BindAPI", OPENGL_API)
        display.enter(display.second, display.new_surface())
        turn.wait()
        turn.wait()
        display.enter(None)

    (holder := threading.Thread(target=hold)).start()
    turn.wait()
    print(display.enter(display.second).value)
    display.clear()
    turn.wait()
    holder.join()
    display.enter(display.second)
    display.clear()


def core_deleted_buffer(display):
    display.gl("GenBuffers", 1, byref(buffer := c_uint()))
    display.gl("BindBuffer", QUERY_BUFFER, buffer)
    display.enter(display.second)
    display.gl("DeleteBuffers", 1, byref(buffer))
    display.enter(display.first)
    display.clear()
    display.gl("Finish")
    display.gl("GetIntegerv", QUERY_BUFFER_BINDING, byref(buffer))
    print(buffer.value)
    display.gl("BindBuffer", QUERY_BUFFER, 0)


def ended_thread(display):
    def render():
        display.call("BindAPI", OPENGL_API)
        display.enter(display.second, display.new_surface())
        display.clear(4)
        display.gl("Finish")

    (thread := threading.Thread(target=render)).start()
    thread.join()


def failed_list(display):
    display.gl("NewList", 0, 0x1300)
    display.clear(2)


def two_windows(display):
    surfaces = [display.surface, display.new_surface()]
    for _ in range(4):
        for surface in surfaces:
            display.enter(display.first, surface)
            display.egl("SwapBuffers", surface)
            display.enter(None)
        time.sleep(0.05)


def groups(display):
    for context, name in ((display.first, b"short"), (display.second, b"long")):
        display.enter(context)
        display.gl("PushDebugGroup", 0x824A, 0, -1, name)
    for context in (display.first, display.second):
        display.enter(context)
        display.gl("PopDebugGroup")
        time.sleep(0.2)


opened = Display(CORE_PROFILE if sys.argv[1].startswith("core") else ())
globals()[sys.argv[1]](opened)
print(opened.gl("GetError"))
