cmake_minimum_required(VERSION 3.25)
project(kprof VERSION 0.1.0 DESCRIPTION "An open CUDA kernel profiler" LANGUAGES CXX)

option(KPROF_BUILD_TESTS "Build the tests" ON)
option(KPROF_WERROR "Make warnings errors, as CI does" OFF)
option(KPROF_CHECKED "Build with AddressSanitizer and UBSan, and count the agent's lines as they run" OFF)

include(cmake/settings.cmake)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)
include(cmake/cuda.cmake)

# Every folder in these, and in tests/, with a CMakeLists.txt is part of the build.
foreach(parent src/common src/model src/collect src/report src tools)
  kprof_add_subdirectories(${parent})
endforeach()
include(cmake/package.cmake)
if(KPROF_BUILD_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  find_package(rapidcheck REQUIRED)
  include(GoogleTest)
  kprof_add_subdirectories(tests)
endif()
