kprof_test(cuda kprof_cuda)
add_dependencies(cuda_test fake_driver fake_cupti)
