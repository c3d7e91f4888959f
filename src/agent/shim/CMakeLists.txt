# Preloaded into every process of the application, so they need nothing but the C library: no sanitizer either.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")
add_library(kprof-shim MODULE cupti_watch.cpp sudden_exit.cpp thread_names.cpp)
add_library(kprof-osrt MODULE os_calls.cpp)
target_link_options(kprof-osrt PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/os_calls.map)
add_library(kprof-vendors MODULE vendors.cpp)
target_compile_options(kprof-vendors PRIVATE -O2)  # for its tail call
foreach(library kprof-shim kprof-osrt kprof-vendors)
  kprof_configure(${library})
  target_compile_options(${library} PRIVATE -fno-exceptions -fno-rtti -fno-threadsafe-statics)
  target_link_libraries(${library} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(${library} PRIVATE LINKER:--as-needed LINKER:--no-undefined)
  install(TARGETS ${library} LIBRARY DESTINATION ${KPROF_PRIVATE_LIBDIR})
endforeach()
