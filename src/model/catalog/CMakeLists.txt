file(GLOB tables CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/arch/*.yaml ${PROJECT_SOURCE_DIR}/metrics/*.yaml ${PROJECT_SOURCE_DIR}/sections/*.yaml)
set(entries "")
foreach(table IN LISTS tables)
  file(READ ${PROJECT_SOURCE_DIR}/${table} text)
  string(APPEND entries "{\"${table}\", R\"table(${text})table\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${table})
endforeach()
file(CONFIGURE OUTPUT built_in_tables.inc CONTENT "@entries@" @ONLY)

kprof_library(catalog kprof_base dep_fmt dep_muparser dep_yaml)
target_include_directories(kprof_catalog PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
