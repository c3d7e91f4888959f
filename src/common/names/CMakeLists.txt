# The C++ runtime's demangler gives up on names over 1,024 characters, which CUTLASS and Thrust exceed.
kprof_find_archive(dep_iberty iberty)
kprof_find_archive(dep_pcre2 pcre2-8)
kprof_library(names kprof_base dep_iberty dep_pcre2)
