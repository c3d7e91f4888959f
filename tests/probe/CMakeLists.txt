kprof_test(probe kprof_probe)
add_dependencies(probe_test fake_driver fake_cupti)
