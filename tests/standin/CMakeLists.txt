# The stand-in driver and CUPTI, which are never installed, and the script program, which also runs on a GPU.

find_library(KPROF_CUPTI_LIBRARY cupti REQUIRED HINTS ${KPROF_CUDA_ROOT}/lib64 ${KPROF_CUDA_ROOT}/extras/CUPTI/lib64)
find_library(KPROF_PERFWORKS_LIBRARY nvperf_host REQUIRED
             HINTS ${KPROF_CUDA_ROOT}/lib64 ${KPROF_CUDA_ROOT}/extras/CUPTI/lib64)

# standin_library(TARGET FILE SOURCE...): FILE is the name that the loader looks for.
function(standin_library target file)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${target} SHARED ${sources})
  kprof_configure(${target})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/tests)
  target_compile_options(${target} PRIVATE -O1)
  target_link_libraries(${target} PUBLIC dep_cuda)
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${file} CXX_VISIBILITY_PRESET default
                                             LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/lib)
endfunction()

standin_library(standin_driver libcuda.so.1 driver/*.cpp)
standin_library(standin_nvml libnvidia-ml.so.1 nvml.cpp)
target_link_libraries(standin_nvml PRIVATE standin_driver)
# Whatever this does not define, dlsym finds in the real libraries. kprof looks for Perfworks beside CUPTI, so
# one file under that name stands for both, out of the loader's way.
standin_library(standin_cupti libnvperf_host.so cupti/*.cpp)
target_link_libraries(standin_cupti PRIVATE standin_driver -Wl,--no-as-needed ${KPROF_CUPTI_LIBRARY}
                                            ${KPROF_PERFWORKS_LIBRARY})
set_target_properties(standin_cupti PROPERTIES NO_SONAME ON LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/cupti)

# The script program's twins, for programs in other languages.
standin_library(standin_twins libtwins.so programs/twins.cpp)
target_link_libraries(standin_twins PRIVATE standin_driver)

standin_library(standin_guest libguest-profiler.so guest_profiler.cpp)
# By its whole path, since it has no name for the loader.
target_link_options(standin_guest PRIVATE LINKER:--no-as-needed $<TARGET_FILE:standin_cupti> LINKER:-z,relro,-z,lazy)
target_link_libraries(standin_guest PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(standin_guest standin_cupti)

standin_library(shallow_dlopen libshallow-dlopen.so shallow_dlopen.cpp)
set_target_properties(shallow_dlopen PROPERTIES COMPILE_OPTIONS -O2 LINK_OPTIONS "")

set(folder ${PROJECT_BINARY_DIR}/libexec/kprof)
file(GLOB sources CONFIGURE_DEPENDS programs/*.cpp)
kprof_nvcc(${folder}/script.cubin programs/kernels.cu -cubin -arch=sm_${KPROF_TEST_ARCHITECTURE})
kprof_nvcc(${folder}/plain.cubin programs/plain.cu -cubin -arch=sm_${KPROF_TEST_ARCHITECTURE})
kprof_nvcc(${folder}/loaded.cubin programs/loaded.cu -cubin -arch=sm_${KPROF_TEST_ARCHITECTURE})
add_executable(script ${sources} ${folder}/script.cubin ${folder}/loaded.cubin ${folder}/plain.cubin)
kprof_configure(script)
target_link_libraries(script PRIVATE standin_driver ${CMAKE_DL_LIBS})
# With no run path, it finds the machine's driver unless LD_LIBRARY_PATH names the stand-in.
set_target_properties(script PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder} ENABLE_EXPORTS ON SKIP_BUILD_RPATH ON)
add_library(slow_plugin MODULE slow_plugin.cpp)
kprof_configure(slow_plugin)
target_link_libraries(slow_plugin PRIVATE standin_driver)
set_target_properties(slow_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder} SKIP_BUILD_RPATH ON)
install(TARGETS script slow_plugin DESTINATION libexec/kprof COMPONENT gpu-tests EXCLUDE_FROM_ALL)
install(FILES ${folder}/script.cubin ${folder}/loaded.cubin DESTINATION libexec/kprof COMPONENT gpu-tests EXCLUDE_FROM_ALL)

add_custom_target(standin DEPENDS script slow_plugin shallow_dlopen standin_cupti standin_guest standin_nvml standin_twins kprof-agent kprof-shim kprof-osrt kprof-vendors)

kprof_python_tests(standin IMPORTS tests/e2e tests/gpu tools PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1800)
