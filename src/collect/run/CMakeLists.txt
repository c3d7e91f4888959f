kprof_library(run kprof_advice kprof_app_replay kprof_calibrate kprof_recording dep_dwarf)
target_compile_definitions(kprof_run PRIVATE KPROF_PRIVATE_LIBDIR="${KPROF_PRIVATE_LIBDIR}")
