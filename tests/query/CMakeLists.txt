kprof_test(query kprof_query)
