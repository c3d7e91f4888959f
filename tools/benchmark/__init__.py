"""kprof beside CUPTI's kernel replay: how much sooner, and whether the values agree."""
