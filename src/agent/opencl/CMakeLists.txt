file(STRINGS ${KPROF_OPENCL_INCLUDE}/CL/cl.h lines REGEX "^#define CL_[A-Z_]+ +-[0-9]+")
list(FILTER lines EXCLUDE REGEX "CL_BUILD_(NONE|ERROR|IN_PROGRESS)")
list(TRANSFORM lines REPLACE "#define ([A-Z_]+) +(-[0-9]+).*" "{\\2, \"\\1\"},\n")
list(JOIN lines "" entries)
file(CONFIGURE OUTPUT opencl_errors.inc CONTENT "@entries@" @ONLY)

kprof_library(opencl kprof_tracer dep_opencl)
target_include_directories(kprof_opencl PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
