kprof_library(calibrate kprof_analysis kprof_cuda dep_json)

# Chips after Hopper compile the PTX.
set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin)
kprof_nvcc(${fatbin} kernels.cu -fatbin -gencode arch=compute_75,code=sm_75 -gencode arch=compute_80,code=sm_80
           -gencode arch=compute_89,code=[sm_89,compute_89] -gencode arch=compute_90a,code=sm_90a)
set_source_files_properties(bench.cpp PROPERTIES OBJECT_DEPENDS ${fatbin} COMPILE_DEFINITIONS KPROF_FATBIN="${fatbin}")
