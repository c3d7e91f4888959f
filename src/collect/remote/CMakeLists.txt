kprof_library(remote kprof_run kprof_render)
