kprof_library(diff kprof_catalog kprof_render dep_json)
