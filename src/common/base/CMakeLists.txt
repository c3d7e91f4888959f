kprof_library(base dep_cuda dep_fmt dep_utf8 ${CMAKE_DL_LIBS})
target_compile_definitions(kprof_base PRIVATE KPROF_CUDA_ROOT="${KPROF_CUDA_ROOT}")
