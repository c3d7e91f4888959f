kprof_library(base dep_cuda ${CMAKE_DL_LIBS})
target_link_libraries(kprof_base PRIVATE dep_utf8)
target_compile_definitions(kprof_base PRIVATE KPROF_CUDA_ROOT="${KPROF_CUDA_ROOT}")
