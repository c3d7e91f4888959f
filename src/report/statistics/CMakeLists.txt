kprof_library(statistics kprof_store)
