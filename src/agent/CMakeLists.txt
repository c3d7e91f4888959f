if(KPROF_CHECKED)
  add_compile_options(--coverage -fprofile-update=atomic)
endif()
kprof_add_subdirectories(src/agent)

# The agent lives in the application's process, so it brings its own C++ runtime and exports only its entry points.
add_library(kprof-agent MODULE agent.cpp blocks.cpp entry.cpp libraries.cpp unlocked_unwinder.cpp)
kprof_configure(kprof-agent)
target_link_libraries(kprof-agent PRIVATE kprof_intercept kprof_opencl kprof_opengl kprof_sharing kprof_tracer)
target_link_options(kprof-agent PRIVATE -static-libstdc++ -static-libgcc LINKER:--no-undefined LINKER:-z,nodelete
                    LINKER:--gc-sections LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                    LINKER:--wrap=_Unwind_Find_FDE LINKER:--wrap=dl_iterate_phdr)
install(TARGETS kprof-agent LIBRARY DESTINATION ${KPROF_PRIVATE_LIBDIR})
