#pragma once

#include "agent/opengl/thunks.h"
#include "agent/opengl/timer.h"

namespace kprof::agent::opengl {

// What traces a vendor's function; null for one that is left alone. `find` gives that vendor's others.
Interceptor* new_interceptor(const std::string& name, void* function, FindFunction find);

}  // namespace kprof::agent::opengl
