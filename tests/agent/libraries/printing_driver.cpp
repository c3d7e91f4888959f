// Prints as the CUDA driver does for kernels: vfprintf and fflush, on `stdout` as it is at the time.

#include <cstdarg>
#include <cstdio>

namespace {

// A second import, as a table of streams would make.
std::FILE** volatile stored_stream = &stdout;

}  // namespace

extern "C" [[gnu::visibility("default")]] void print_for_kernel(const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  std::vfprintf(stdout, format, arguments);
  va_end(arguments);
  std::fflush(*stored_stream);
}
