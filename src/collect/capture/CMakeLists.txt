kprof_library(capture kprof_cuda kprof_render dep_cuda dep_fmt dep_json)
