#pragma once

#include <string>

#include "common/base/shared_library.h"

namespace kprof {

// Names the CUPTI library to use in place of the toolkit's.
inline constexpr const char* kCuptiVariable = "KPROF_CUPTI";

// Loads CUPTI of the major version kprof was built for: $KPROF_CUPTI if set, else the one in $CUDA_HOME,
// $CUDA_PATH, the toolkit of the build, /usr/local/cuda or the loader's path. Throws UserError.
SharedLibrary load_cupti();

// The file name of that version, as other programs link to it.
std::string cupti_soname();

// Loads a library that ships in the same folder as `cupti`, such as libnvperf_host.so. Throws UserError.
SharedLibrary load_beside(const SharedLibrary& cupti, const std::string& name);

// The path of one of the toolkit's programs, or else just its name, for $PATH to resolve.
std::string find_toolkit_program(const std::string& name);

}  // namespace kprof
