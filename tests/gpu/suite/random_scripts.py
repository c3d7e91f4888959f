"""Seeded random programs."""

import random

from suite.scripts import BALLAST, HIDDEN_ROUTES, HOST_KINDS, SEEN_ROUTES, Script


class _Lane:
    """One thread's random steps."""

    def __init__(self, chance, kinds, routes):
        self.chance, self.kinds, self.routes = chance, kinds, routes
        self.steps = []
        self.buffers = {}
        self.graph = None
        self.nested = self.is_fixed = False
        for kind in ("device", "device", *chance.choices(kinds, k=3)):
            self.allocate(kind)

    def allocate(self, kind):
        name = f"{kind}{len(self.steps)}"
        self.buffers[name] = kind
        # The larger spans two blocks of a snapshot.
        self.steps.append(f"new:{name}:{kind}:{self.chance.choice((400, 4096, 270000))}")

    def any(self, *kinds):
        fitting = [name for name, kind in self.buffers.items() if not kinds or kind in kinds]
        return self.chance.choice(fitting) if fitting else None

    def routed(self, name):
        return f"{name}@{self.chance.choice(self.routes)}"

    def kernel(self, target=None, source=None):
        name = self.chance.choices(("mix", "stir", "say"), (8, 4, 1))[0]
        return f"{name}:{self.routed(target or self.any())}:{self.routed(source or self.any())}"

    def copy(self):
        return "copy:{}:{}".format(*self.chance.sample(list(self.buffers), 2))

    def capture(self):
        first, second, third = self.chance.sample(list(self.buffers), 3)
        steps = [self.kernel(first, second)]
        if self.chance.random() < 0.4:
            steps += ["branch", self.kernel(third, first), "trunk", self.kernel(second, first), "join"]
        steps += self.chance.sample([f"fill:{self.any('device')}", self.copy(), self.kernel()], 2)
        special = self.chance.choice(("guard", "scratch", "host", *[""] * 6))
        if special == "scratch":
            steps.append(f"scratch:{self.any('device')}")
        if special == "host" and (pinned := self.any("pinned")):
            steps += [f"host_function:{pinned}", f"copy:{self.any('device')}:{pinned}", self.kernel()]
        self.graph = ["capture", *steps]
        self.is_fixed = bool(special)
        self.nested = len(self.steps) % 3 == 0 and not special
        return [*self.graph, "nest" if self.nested else "guard" if special == "guard" else "instantiate"]

    def use_graph(self, stream):
        changes = [[], ["regrid:0"]]
        if self.is_fixed:
            changes = [[]]
        elif self.graph and self.nested:
            changes = [[], [*self.graph, "swap"]]
        elif self.graph and "branch" not in self.graph:
            changes += [
                [*self.graph, "update"],
                [f"enable:{self.chance.randrange(3)}:{self.chance.randrange(2)}"],
            ]
        before = self.chance.choice(changes) if self.graph else self.capture()
        return [*before, stream, *["graph"] * self.chance.randint(1, 2)]

    def replace(self):
        name = self.chance.choice(list(self.buffers)[2:])
        del self.buffers[name]
        self.graph = None
        self.steps.append(f"free:{name}")
        self.allocate(self.chance.choice(self.kinds))
        return []

    def use_stale_pointer(self, pinned):
        """The workspace is freed, since its bytes differ from run to run."""
        name, target = f"workspace{len(self.steps)}", self.any("device")
        kernels = [f"{kernel}:{target}:{name}" for kernel in self.chance.choices(("mix", "stir"), k=3)]
        return [f"new:{name}:device", f"stale:{name}:{pinned}", self.kernel(), *kernels, f"free:{name}"]

    def step(self):
        chance = self.chance
        stream = f"on:{chance.choice((0, 0, 1, 2, 3))}"
        host, pinned = self.any(*HOST_KINDS), self.any("pinned")
        state = chance.choice(("constants", "variables"))
        choices = (
            (12, lambda: [self.kernel()]),
            (2, lambda: [f"set:{self.routed(self.any())}:{chance.randrange(2)}"]),
            (1, lambda: [self.kernel(state)]),
            (1, lambda: [f"upload:{state}"]),
            (2, lambda: [self.copy()]),
            (2, lambda: [f"{chance.choice(('fill', 'fill_rows', 'write_value'))}:{self.any('device')}"]),
            (2, lambda: [f"{chance.choice(('upload', 'download'))}:{self.any('device', 'pool', 'mapping')}"]),
            (4 if host else 0, lambda: [f"{chance.choice(('touch', 'clear'))}:{host}"]),
            (1 if pinned else 0, lambda: [f"host_function:{pinned}"]),
            (2 if pinned else 0, lambda: self.use_stale_pointer(pinned)),
            (2, lambda: self.use_graph(stream)),
            (1, self.replace),
            (2, lambda: [f"scratch:{self.any('device')}"]),
            (1, lambda: ["sync"]),
            (1, lambda: [f"jit:{self.routed(self.any())}"]),
            (2 if pinned else 0, lambda: [f"{chance.choice(('fill', 'download'))}:{pinned}"]),
        )
        self.steps.append(stream)
        self.steps.extend(
            chance.choices([make for _, make in choices], [weight for weight, _ in choices])[0]()
        )


def random_script(seed, length=40):
    """Streams, threads, every kind of memory and of graph, hidden pointers and frees."""
    chance = random.Random(seed)
    lanes = chance.choice((1, 1, 1, 2, 3))
    shared = chance.choice(((), ("pinned", "registered"), ("managed",), HOST_KINDS))
    hides = chance.random() < 0.7
    helper = chance.choice(("", "", "", "thread:parked", "thread:running"))
    ballast = chance.choice(("", "", "", "", BALLAST))
    steps = [helper, ballast]
    if seed % 10 == 6:  # the counters open early
        steps += ["new:early:device", *["mix:early"] * 32, "sleep:350"]
    for number in range(lanes):
        lane = _Lane(chance, ("device", "pool", "mapping", *shared), SEEN_ROUTES + HIDDEN_ROUTES * hides)
        for _ in range(length // lanes):
            # A kernel's limit is the whole process's, and a graph's nodes need theirs to stay.
            if lanes == 1 and lane.graph is None and chance.random() < 0.2:
                lane.steps += [
                    f"shared:{chance.choice((64, 4096, 60000))}",
                    lane.kernel(),
                    lane.kernel(),
                    "shared:0",
                ]
            lane.step()
        steps += ["lane"] * (number > 0) + lane.steps
    options = [f"--window {chance.choice((1, 3, 256, 256, 256))}", chance.choice(("", "", "", "-k mix"))]
    options.append(chance.choice(("--graph-profiling graph", *[""] * 5)))

    busy = lanes > 1 or helper == "thread:running"
    reasons = {"graph_not_replayable"} if shared else set()
    if shared and busy:
        reasons |= {"host_thread_active", "not_replayable"}
    if shared and (ballast or "host_function" in " ".join(steps)):
        reasons.add("not_replayable")
    if lanes > 1:
        reasons.add("capture_in_progress")
    # Storing a value that is there already hides a write as well as any pointer does.
    rewrites = any(step.startswith(("set:pinned", "set:registered")) for step in steps)
    may_change = busy and bool(shared) and (hides or rewrites or "managed" in shared)
    return Script(" ".join(steps), " ".join(options), frozenset(reasons), may_change=may_change)
