"""Scripts that do what XLA's autotuner does: a new module, and new flags in pinned memory, for each try."""

import random

from suite.scripts import BALLAST, Script

START = "new:d:device new:e:device new:staging:pinned on:3 fill:e"
# Code that is used for the first time may be loaded only once the GPU is idle. The first free and the first
# unload are trials, which end a window.
WARM_UP = "new:f:flag:16 mix:d check:f:d:0 sync free:f jit:d"


def check(value=0):
    return f"new:f:flag:16 fill:f check:f:d:{value} download:f free:f"


def timed(steps="mix:d"):
    """A delay kernel that runs out logs another count, so it shows if kprof waits for it."""
    return f"new:f:flag:16 delay:f {steps} raise:f sync free:f"


def _tries(helper):
    steps = f"{START} {helper} {WARM_UP} " + f"fill:e jit:d {check()} {timed()} {check()} " * 3
    return Script(steps, outcomes="window window alone" + " window window xla_autotuner window window" * 3)


TUNING = {
    "tries_share_a_window": _tries(""),
    "also_beside_a_running_thread": _tries("thread:running"),
    "a_check_that_finds_a_difference_costs_only_itself": Script(
        f"{START} {WARM_UP} mix:d {check(1)} mix:d {check()} {timed()} {check(1)} {check()}",
        outcomes="window window alone window xla_autotuner window window" + " xla_autotuner window" * 2,
    ),
    "unselected_helpers": Script(
        f"{START} {WARM_UP} mix:d {timed()} {check(1)} mix:d", "-k mix", outcomes="alone window window window"
    ),
}


def random_tuning_script(seed):
    chance = random.Random(seed)
    kinds = (
        lambda: check(chance.choice((0, 0, 1))),
        lambda: f"mix:d:e {timed(chance.choice(('mix:d', 'mix:e:d mix:d')))}",
        lambda: chance.choice(("jit:d", "jit:e@encoded", "fill:e", "upload:d", "download:e", "copy:e:d")),
        lambda: f"new:f:flag:16 fill:f stir:{chance.choice(('d:f', 'f:d'))} touch:f free:f",
    )
    steps = [make() for make in chance.choices(kinds, (4, 2, 4, 1), k=16)]
    helper = chance.choice(("", "thread:running", BALLAST))
    reasons = frozenset({"xla_autotuner", "host_thread_active", "not_replayable"})
    return Script(f"{START} {helper} {WARM_UP} {' '.join(steps)}", reasons=reasons)
