kprof_test(collect kprof_run)
