kprof_library(source kprof_store kprof_wire Threads::Threads)
