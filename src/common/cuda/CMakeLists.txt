kprof_library(cuda kprof_wire)
