kprof_library(recording kprof_ingest dep_zstd)
