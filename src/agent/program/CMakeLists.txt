kprof_library(program kprof_replay kprof_cuda kprof_host)
