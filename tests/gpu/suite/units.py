"""Scripts whose graphs and ranges are measured as one, and whose windows outlast frees and new limits."""

from suite.scripts import Script

START = "new:d:device new:e:device"
HOST = f"{START} new:h:pinned"
BODY = "mix:d fill:e stir:e:d"
WHOLE = "--graph-profiling graph"
RERUNS = "--replay-mode application"
IN_PLACE = "application_range"
DOWN_AND_UP = "mix:d copy:h:d host_function:h copy:e:h stir:e"
TWICE = "capture mix:d copy:h:d host_function:h copy:e:h host_function:h stir:e instantiate graph"

WHOLES = {
    "a_graph_on_request": Script(
        f"{START} mix:d capture {BODY} branch mix:d trunk join instantiate graph graph mix:d",
        WHOLE,
        outcomes="alone alone alone alone",
    ),
    "a_conditional_node": Script(
        f"{START} capture {BODY} guard graph graph mix:e", outcomes="alone alone alone"
    ),
    "an_allocation_node": Script(
        f"{START} capture mix:d scratch:d instantiate graph graph", outcomes="alone alone"
    ),
    "a_graph_beside_pinned_memory": Script(
        f"{HOST} touch:h capture mix:d:h@encoded mix:h@encoded:d guard graph touch:h graph touch:h",
        outcomes="alone alone",
    ),
    "a_host_node": Script(f"{HOST} capture {DOWN_AND_UP} instantiate graph graph", outcomes="window " * 4),
    "host_nodes_in_place": Script(f"{HOST} {TWICE}", f"{RERUNS} {WHOLE}", outcomes=IN_PLACE),
    "profiler_ranges": Script(
        f"{START} start mix:d on:2 stir:e new:f:device mix:f free:f stop"
        f" capture {BODY} instantiate start graph stop",
        "--replay-mode app-range",
        outcomes=f"{IN_PLACE} {IN_PLACE}",
    ),
    "nvtx_ranges": Script(
        f"{START} push:a mix:d push:b on:3 stir:e pop mix:d pop push:a mix:e pop",
        "--replay-mode range --nvtx-include a/",
        outcomes=f"{IN_PLACE} {IN_PLACE}",
    ),
}

# The first free of each way is a trial, which ends the window.
FREES = {
    "in_the_stream": Script(f"{START} {'scratch:d ' * 4}", outcomes="alone window window window"),
    "at_once": Script(
        f"{START} {'new:f:device mix:f:d mix:d:f free:f ' * 2} new:f:device mix:f free:f mix:d",
        outcomes="window " * 6,
    ),
    "of_pinned_memory": Script(
        f"{START} {'new:f:flag:16 mix:d free:f ' * 4}", outcomes="alone window window window"
    ),
    "of_modules": Script(f"{START} {'jit:d ' * 4} mix:d", outcomes="alone window window window window"),
    "but_not_of_modules_with_variables": Script(f"{START} mix:d reload mix:d", outcomes="alone alone"),
    "nor_does_a_new_limit_of_shared_memory_end_it": Script(
        f"{START} shared:60000 mix:d shared:100 mix:d shared:70000 mix:d shared:200 mix:d close mix:d",
        outcomes="window " * 4 + "alone",
    ),
    "a_cache_config_ends_it_only_for_a_recorded_kernel": Script(
        f"{START} mix:d prefer_l1:stir mix:d prefer_l1:mix mix:d", outcomes="window window alone"
    ),
    "a_second_free_still_fails": Script(
        f"{START} mix:d close new:f:device mix:f free_twice:f mix:d", outcomes="alone alone alone"
    ),
}
