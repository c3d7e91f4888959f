"""Spends as long in bursts that end between two samples as in longer ones."""

import time


def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass
    time.sleep(0.001)


def short():
    for _ in range(30):
        spin(0.0003)


def long():
    spin(0.009)


for _ in range(30):
    short()
    long()
print(270_000_000)
