#pragma once

// libglvnd gets every function of OpenGL, EGL and GLX from a vendor's library, so the agent stands between
// the two, however the program found the function.

namespace kprof::agent::opengl {

// For a vendor's __egl_Main or __glx_Main, returns the one that libglvnd should call.
void* stand_before(void* vendor_main, bool is_egl);

}  // namespace kprof::agent::opengl
