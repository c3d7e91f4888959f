# A tree built on one distribution runs on another with only the driver and the toolkit, so libraries
# are linked statically wherever the distribution ships an archive.

find_package(Threads REQUIRED)

find_program(KPROF_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
if(NOT KPROF_NVCC)
  message(FATAL_ERROR "The CUDA toolkit (12.8 or later) was not found. Install it from "
                      "https://developer.nvidia.com/cuda-downloads, or set CUDA_HOME to where it is.")
endif()
file(REAL_PATH ${KPROF_NVCC} nvcc_path)
cmake_path(GET nvcc_path PARENT_PATH cuda_bin)
cmake_path(GET cuda_bin PARENT_PATH KPROF_CUDA_ROOT)
find_path(KPROF_CUPTI_INCLUDE cupti_profiler_host.h
          HINTS ${KPROF_CUDA_ROOT}/include ${KPROF_CUDA_ROOT}/extras/CUPTI/include)
if(NOT KPROF_CUPTI_INCLUDE)
  message(FATAL_ERROR "The toolkit in ${KPROF_CUDA_ROOT} lacks CUPTI's headers. kprof needs CUDA 12.8 or "
                      "later with the package cuda-cupti-dev: https://developer.nvidia.com/cuda-downloads")
endif()

# Headers only: the driver and CUPTI are loaded at run time.
add_library(dep_cuda INTERFACE)
target_include_directories(dep_cuda SYSTEM INTERFACE ${KPROF_CUDA_ROOT}/include ${KPROF_CUPTI_INCLUDE})

function(kprof_find_archive target library)
  find_library(KPROF_${library}_LIBRARY NAMES lib${library}.a ${library} REQUIRED)
  add_library(${target} INTERFACE)
  target_link_libraries(${target} INTERFACE ${KPROF_${library}_LIBRARY} ${ARGN})
endfunction()

kprof_find_archive(dep_expat expat)
kprof_find_archive(dep_sqlite sqlite3 Threads::Threads ${CMAKE_DL_LIBS} m)
kprof_find_archive(dep_yaml yaml-cpp)
kprof_find_archive(dep_zstd zstd Threads::Threads)
kprof_find_archive(dep_zlib z)
kprof_find_archive(dep_elf elf dep_zlib dep_zstd)
kprof_find_archive(dep_dwarf dw dep_elf)

# Debian ships no archive of these, so they travel in lib/kprof with the dependencies that a bare system lacks.
include(${CMAKE_CURRENT_LIST_DIR}/bundle.cmake)
kprof_find_bundled(dep_muparser muparser muParser.h)
kprof_find_bundled(dep_minizip minizip minizip/unzip.h dep_zlib)  # which xlsxwriter brings anyway
kprof_find_bundled(dep_xlsxwriter xlsxwriter xlsxwriter.h dep_minizip)
kprof_bundle(${KPROF_sqlite3_LIBRARY})  # conda-forge ships no archive of this one

find_path(KPROF_UTF8_INCLUDE utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
add_library(dep_utf8 INTERFACE)
target_include_directories(dep_utf8 SYSTEM INTERFACE ${KPROF_UTF8_INCLUDE})

find_path(KPROF_OPENCL_INCLUDE CL/cl_layer.h REQUIRED)
add_library(dep_opencl INTERFACE)
target_include_directories(dep_opencl SYSTEM INTERFACE ${KPROF_OPENCL_INCLUDE})
target_compile_definitions(dep_opencl INTERFACE CL_TARGET_OPENCL_VERSION=300)

find_package(nlohmann_json REQUIRED)
add_library(dep_json ALIAS nlohmann_json::nlohmann_json)

find_package(fmt REQUIRED)
add_library(dep_fmt INTERFACE)
target_link_libraries(dep_fmt INTERFACE fmt::fmt-header-only)
