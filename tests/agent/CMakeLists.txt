kprof_test(agent kprof_intercept)

kprof_nvcc(${CMAKE_CURRENT_BINARY_DIR}/symbols.cubin symbols.cu -cubin -arch=sm_90)
kprof_nvcc(${CMAKE_CURRENT_BINARY_DIR}/namesake.cubin namesake.cu -cubin -arch=sm_90)
add_custom_target(agent_test_cubins DEPENDS symbols.cubin namesake.cubin)
add_dependencies(agent_test agent_test_cubins standin_driver)

add_library(printing_driver MODULE libraries/printing_driver.cpp)
kprof_configure(printing_driver)
target_link_options(printing_driver PRIVATE LINKER:-z,relro)
set_target_properties(printing_driver PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(agent_test printing_driver)
