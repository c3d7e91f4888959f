"""Waits and works at known lines, and prints its own stacks at the waits, outermost first."""

import json
import sys
import threading
import time
import traceback

stacks = []


def pause():
    frames = traceback.extract_stack()
    stacks.append([[frame.name, frame.lineno] for frame in frames[:-1]])
    time.sleep(0.1)


def work(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(20_000))


def größe_测():
    try:
        yield pause()
    finally:
        pause()


class Model:
    def heavy(self):
        work(0.6)

    def light(self):
        work(0.2)


far = "def far():\n    x = 1\n" + "\n" * 700 + "    [x for x in range(3)]\n    pause()\nfar()\n"
exec(compile(far, "far.py", "exec"))
list(größe_测())
sorted([1], key=lambda _: pause())
thread = threading.Thread(target=lambda: (Model().heavy(), pause()))
thread.start()
thread.join()
Model().light()
json.dump(stacks, sys.stdout)
