#pragma once

// Stand-ins for functions whose signatures are unknown, as those of OpenGL's thousands of extensions are.

#include <array>
#include <cstdint>

namespace kprof::agent::opengl {

// All that a caller could have passed on x86-64. The longest of OpenGL's lists has 23 arguments.
struct Arguments {
  std::array<std::uint64_t, 6> integers;
  std::array<double, 8> reals;
  std::array<std::uint64_t, 18> spilled;
};

struct Result {
  std::uint64_t integer;
  double real;
};

class Interceptor {
 public:
  virtual ~Interceptor() = default;
  virtual Result intercept(const Arguments& arguments) = 0;
};

// A function that calls the interceptor, which must live for ever. Null if there are no more, or on Arm.
void* thunk_for(Interceptor& interceptor);

Result forward(void* function, const Arguments& arguments);

}  // namespace kprof::agent::opengl
