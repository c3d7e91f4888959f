# CUDA sources are compiled by calling nvcc, so that the project needs no CUDA support from CMake.

set(KPROF_TEST_ARCHITECTURE 90 CACHE STRING "The compute capability that the GPU test programs are built for")

set(KPROF_NVCC_FLAGS -std=c++20 -O2 -Xcompiler=-Wall,-Wextra -I${PROJECT_SOURCE_DIR}/src -ccbin ${CMAKE_CXX_COMPILER})
if(KPROF_WERROR)
  list(APPEND KPROF_NVCC_FLAGS -Werror all-warnings -Xcompiler=-Werror)
endif()

# kprof_nvcc(OUTPUT SOURCE [FLAG...]): the rule that makes the file OUTPUT from one .cu file.
function(kprof_nvcc output source)
  cmake_path(ABSOLUTE_PATH source)
  cmake_path(GET output FILENAME name)
  set(depfile ${CMAKE_CURRENT_BINARY_DIR}/${name}.d)
  add_custom_command(OUTPUT ${output}
                     COMMAND ${KPROF_NVCC} ${KPROF_NVCC_FLAGS} -MD -MF ${depfile} -o ${output} ${source} ${ARGN}
                     DEPENDS ${source} DEPFILE ${depfile} COMMENT "Building CUDA ${name}" VERBATIM)
endfunction()
