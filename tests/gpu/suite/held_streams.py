"""Scripts whose stream is held by a waiting kernel while launches are queued, as a benchmark harness does."""

import random

from suite.scripts import BALLAST, Script

# Code that is used for the first time may be loaded only once the GPU is idle.
START = "new:d:device:270000 new:e:device new:go:pinned on:3 fill:e fill:d mix:d sync"
SHORT = "--wait-limit 0.2"


def held(steps):
    return f"clear:go await:go {steps} raise:go sync"


HELD = {
    "timed_launches": Script(
        f"{START} {' '.join([held('mix:d')] * 3)}", SHORT, outcomes="alone" + " still_running alone" * 3
    ),
    "an_unselected_blocker": Script(
        f"{START} {' '.join([held('mix:d mix:e:d')] * 3)}",
        f"{SHORT} -k mix",
        outcomes="alone" + " window" * 6,
    ),
    "after_other_queued_work": Script(
        f"{START} stir:e {held('fill:e stir:d:e mix:e:d stir:e')}", f"{SHORT} -k mix", outcomes="alone alone"
    ),
    "only_the_first_stretch": Script(
        f"{START} {held('mix:d fill:d mix:d')}", f"{SHORT} -k mix", outcomes="alone alone gpu_busy"
    ),
    "another_stream_before": Script(
        f"{START} on:2 fill:e on:3 {held('mix:d')}", f"{SHORT} -k mix", outcomes="alone gpu_busy"
    ),
    "another_stream_as_the_counters_close": Script(
        f"{START} close on:2 stir:e on:3 {held('mix:d')}", f"{SHORT} -k mix", outcomes="alone gpu_busy"
    ),
    "another_stream_after": Script(
        f"{START} {held('mix:d on:2 fill:e on:3')}", f"{SHORT} -k mix", outcomes="alone gpu_busy"
    ),
    "a_stored_pointer_to_pinned_memory": Script(
        f"new:h:pinned {START} stir:e sync {held('stir:e stir:e:h@stored stir:e')}",
        f"{SHORT} -k regex:mix|stir",
        outcomes="window window alone gpu_busy gpu_busy",
    ),
    "a_hidden_write_to_pinned_memory": Script(
        f"new:h:pinned {START} {held('mix:h@encoded')}", f"{SHORT} -k mix", outcomes="alone not_replayable"
    ),
}


def random_held_script(seed):
    chance = random.Random(seed)
    names = ("d", "e", "pool", "h")

    def kernel():
        target, source = chance.choices(names, (4, 4, 4, 1), k=2)
        route = chance.choice(("direct", "end", "encoded"))
        return f"{chance.choice(('mix', 'mix', 'stir'))}:{target}@{route}:{source}"

    def step():
        rare = ("fill:d", "copy:e:d", "write_value:e", "stop start", "scratch:d", "on:2 fill:aside on:3")
        return kernel() if chance.random() < 0.8 else chance.choice(rare)

    steps = [
        chance.choice(("", "thread:parked", BALLAST)),
        "new:pool:pool new:h:pinned new:aside:device",
        START,
    ]
    for _ in range(3):
        steps += [step() for _ in range(chance.randrange(3))]
        steps += [held(" ".join(step() for _ in range(chance.randint(1, 4)))), "touch:h"]
    options = f"--wait-limit 0.05 --window {chance.choice((2, 256))} {chance.choice(('', '-k mix'))}"
    return Script(" ".join(steps), options, frozenset({"still_running", "gpu_busy", "not_replayable"}))
