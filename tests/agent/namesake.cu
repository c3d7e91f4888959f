// A kernel with the name of one in symbols.cu, in a module with no variable. Compiled, never run.

extern "C" __global__ void plain(int* out) { *out = 1; }
