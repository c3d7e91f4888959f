find_library(KPROF_CUPTI_LIBRARY cupti REQUIRED HINTS ${KPROF_CUDA_ROOT}/lib64 ${KPROF_CUDA_ROOT}/extras/CUPTI/lib64)
find_library(KPROF_PERFWORKS_LIBRARY nvperf_host REQUIRED
             HINTS ${KPROF_CUDA_ROOT}/lib64 ${KPROF_CUDA_ROOT}/extras/CUPTI/lib64)

add_executable(fake_agent fake/fake_agent.cpp)
add_library(fake_driver MODULE fake/fake_driver.cpp)
add_library(fake_cupti MODULE fake/fake_cupti.cpp)
foreach(fake fake_agent fake_driver fake_cupti)
  kprof_configure(${fake})
  target_compile_options(${fake} PRIVATE -O0)
  target_link_libraries(${fake} PRIVATE kprof_cuda)
  set_target_properties(${fake} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                                           LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                                           CXX_VISIBILITY_PRESET default)
endforeach()
target_link_libraries(fake_cupti PRIVATE -Wl,--no-as-needed ${KPROF_CUPTI_LIBRARY} ${KPROF_PERFWORKS_LIBRARY})

kprof_test(cli kprof_wire dep_json)
add_dependencies(cli_test kprof fake_agent fake_driver fake_cupti)
