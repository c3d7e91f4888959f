kprof_test(host kprof_host_recorder kprof_remote)

# As programs are shipped: optimised, and with no frame pointers.
add_executable(busy programs/busy.cpp)
kprof_configure(busy)
target_compile_options(busy PRIVATE -O2 -g -fomit-frame-pointer -fno-optimize-sibling-calls)
target_link_libraries(busy PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
add_library(engine MODULE programs/engine.cpp)
kprof_configure(engine)
set_target_properties(engine PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_executable(without_perf programs/without_perf.cpp)
kprof_configure(without_perf)
set_target_properties(busy without_perf PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# Other tests would add preemption to the causes that these plant.
kprof_python_tests(host IMPORTS tests/e2e tests/standin PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900 RUN_SERIAL ON)
