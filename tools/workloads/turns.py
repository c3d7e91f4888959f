"""Lets several processes time their steps in turns, so that all meet the machine in the same state."""

import os
from collections.abc import Callable

LAPS = 6
STEPS = 15
# After a sleep, these find the caches cold.
UNTIMED = 3


def time_in_turns(own_pipe: str, next_pipe: str, timed_step: Callable[[], float]) -> list[float]:
    """The named pipes form a ring, around which one byte goes. Nobody works in its first lap or its last."""
    own, following = (os.open(pipe, os.O_RDWR) for pipe in (own_pipe, next_pipe))
    seconds: list[float] = []
    for lap in range(LAPS + 2):
        os.read(own, 1)
        if 0 < lap <= LAPS:
            seconds += [timed_step() for _ in range(UNTIMED + STEPS)][UNTIMED:]
        os.write(following, b".")
    return seconds
