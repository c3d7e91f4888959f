kprof_library(select kprof_wire)
