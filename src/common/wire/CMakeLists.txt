kprof_library(wire kprof_base)
