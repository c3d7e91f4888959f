kprof_library(store kprof_names kprof_wire dep_sqlite dep_zstd)
