"""Programs whose kernels use memory outside the GPU by addresses that kprof may not recognise."""

from suite.scripts import BALLAST, HIDDEN_ROUTES, HOST_KINDS, SEEN_ROUTES, Script

PINNED = "new:d:device new:h:pinned"
MANAGED = "new:d:device new:h:managed"
# A data loader: its thread fills pinned memory, to which device memory holds a pointer that nothing follows.
LOADER = (
    f"{PINNED} {BALLAST} new:workspace:device stale:workspace:h thread:writing:ballast "
    f"{'touch:h copy:d:h mix:d:workspace stir:d ' * 3} free:workspace"
)


def _every_route(kind, helper=""):
    steps = (f"mix:h@{route}:d touch:h mix:d:h@{route} touch:h" for route in SEEN_ROUTES + HIDDEN_ROUTES)
    return Script(f"new:d:device new:h:{kind} {helper} {' '.join(steps)}")


ASLEEP = {
    **{kind: _every_route(kind) for kind in HOST_KINDS},
    "beside_a_parked_thread": _every_route("pinned", "thread:parked"),
    "constant_memory": Script("new:d:device mix:constants:d mix:d close mix:constants:d mix:d"),
    "flag_that_the_host_resets": Script(f"{PINNED} set:h@encoded:1 clear:h mix:d close touch:h"),
    "write_that_changes_nothing_at_first": Script(f"{MANAGED} set:h@encoded:0 touch:h mix:d"),
    "freed_before_the_window_ends": Script(f"{PINNED} mix:d:h@encoded free:h mix:d"),
    "graph_that_downloads_and_reads": Script(
        f"{PINNED} capture mix:d copy:h:d mix:d:h@encoded instantiate graph graph", outcomes="window " * 4
    ),
    "much_pinned_memory": Script(
        f"{PINNED} {BALLAST} stir:d mix:h@encoded:d stir:d close mix:h@encoded:d",
        outcomes="alone not_replayable not_replayable alone",
    ),
    "a_printing_kernel_and_much_pinned_memory": Script(
        f"{PINNED} {BALLAST} say:h@encoded:d close say:h@encoded:d", outcomes="not_replayable alone"
    ),
    # The window is overdue while the only thread is at work.
    "long_after_the_launch": Script(
        f"{PINNED} {BALLAST} mix:h@encoded:d compute:h:2600", outcomes="not_replayable"
    ),
}

BUSY = {
    "writing_pinned_is_owned_up_to": Script(f"{PINNED} thread:running mix:h@encoded:d", changes=True),
    "an_unselected_node_is_owned_up_to": Script(
        f"{PINNED} thread:running capture mix:d stir:h@encoded:d mix:d instantiate graph",
        "-k mix",
        changes=True,
    ),
    "a_graph_that_fills_pinned_memory": Script(
        f"{PINNED} thread:running capture fill:h mix:d instantiate graph graph touch:h",
        outcomes="host_thread_active " * 2,
    ),
    "a_graph_that_copies_to_what_its_kernel_is_given": Script(
        f"{PINNED} thread:running capture copy:h:d linger:h instantiate graph touch:h",
        outcomes="host_thread_active",
    ),
    "a_thread_that_raises_the_flag_and_ends": Script(
        f"{PINNED} stir:d close thread:raising:h await:h sync", reasons=frozenset({"host_thread_active"})
    ),
    "a_write_by_a_thread_that_ends_is_not_the_kernels": Script(
        f"{PINNED} stir:d close thread:raising:h linger:d thread:running linger:d",
        outcomes="alone window window",
    ),
    "writing_managed_is_prevented": Script(
        f"{MANAGED} thread:running mix:h@encoded:d", outcomes="host_thread_active"
    ),
    "seen_routes_are_prevented": Script(
        f"{PINNED} thread:running stir:d "
        + " ".join(f"mix:h@{route}:d" for route in SEEN_ROUTES)
        + " stir:d",
        outcomes="window host_thread_active host_thread_active host_thread_active window",
    ),
    "reading_pinned_is_not_measured": Script(
        f"{PINNED} thread:running stir:d mix:d:h@encoded touch:h", outcomes="alone host_thread_active"
    ),
    # A thread may have taken the first write, and would take the audit's too.
    "a_write_that_left_no_change_is_owned_up_to": Script(
        f"{PINNED} thread:running set:h@stored:0", changes=True
    ),
    "unused_pinned_memory": Script(f"{PINNED} thread:writing:h mix:d mix:d", outcomes="window window"),
    "printing": Script(f"{PINNED} thread:running say:d mix:d", outcomes="window window"),
    "printing_may_hide_a_read_of_what_has_changed_since": Script(
        f"{PINNED} thread:running say:d:h@encoded touch:h", outcomes="host_thread_active"
    ),
    "unused_managed_memory": Script(f"{MANAGED} thread:running mix:d mix:d", outcomes="window window"),
    "managed_memory_that_a_thread_writes": Script(
        f"{MANAGED} thread:writing:h mix:d mix:d", outcomes="host_thread_active " * 2
    ),
    "a_flag_that_only_a_failure_sets": Script(
        f"{PINNED} thread:running linger:h stir:d linger:h stir:d", outcomes="window " * 4
    ),
    "data_loader": Script(LOADER, outcomes="window " * 6),
}
