kprof_library(api kprof_capture kprof_diff kprof_remote)
