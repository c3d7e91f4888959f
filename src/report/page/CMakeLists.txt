# The page's style and scripts are built into kprof. The scripts share one scope, in this order.
foreach(asset style.css elements.js charts.js kernel.js profile.js timeline.js main.js)
  file(READ assets/${asset} text)
  cmake_path(GET asset EXTENSION kind)
  string(APPEND all${kind} "R\"asset(${text})asset\"\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS assets/${asset})
endforeach()
file(CONFIGURE OUTPUT style.inc CONTENT "@all.css@" @ONLY)
file(CONFIGURE OUTPUT scripts.inc CONTENT "@all.js@" @ONLY)

kprof_library(page kprof_analysis kprof_render dep_json)
target_include_directories(kprof_page PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
