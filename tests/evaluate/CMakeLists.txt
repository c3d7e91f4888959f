kprof_test(evaluate kprof_evaluate kprof_run)
