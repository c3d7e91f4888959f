kprof_library(gpu kprof_replay kprof_cuda kprof_host)

set(cubins)
foreach(arch 75 80 90 100 120)
  list(APPEND cubins -gencode arch=compute_${arch},code=sm_${arch})
endforeach()
set(here ${CMAKE_CURRENT_BINARY_DIR})
kprof_nvcc(${here}/kernels.fatbin kernels.cu -fatbin ${cubins})
kprof_nvcc(${here}/kernels.ptx kernels.cu -ptx -arch=compute_75)
kprof_nvcc(${here}/heap.ptx heap.cu -ptx -arch=compute_75)
set_source_files_properties(device_code.cpp PROPERTIES
                            OBJECT_DEPENDS "${here}/kernels.fatbin;${here}/kernels.ptx;${here}/heap.ptx"
                            COMPILE_DEFINITIONS KPROF_DEVICE_CODE_DIR="${here}")
