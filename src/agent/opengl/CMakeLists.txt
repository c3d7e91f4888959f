kprof_library(opengl kprof_tracer)
