#include "agent/opengl/thunks.h"

#include <atomic>

namespace kprof::agent::opengl {
namespace {

using Word = std::uint64_t;
using Spilled = decltype(Arguments::spilled);

}  // namespace

Result forward(void* function, const Arguments& arguments) {
  using Any = Result (*)(Word, Word, Word, Word, Word, Word, double, double, double, double, double, double,
                         double, double, Spilled);
  const auto& [i, r, spilled] = arguments;
  return reinterpret_cast<Any>(function)(i[0], i[1], i[2], i[3], i[4], i[5], r[0], r[1], r[2], r[3], r[4],
                                         r[5], r[6], r[7], spilled);
}

#ifdef __x86_64__

namespace {

constexpr std::size_t kThunks = 32768;
constexpr std::size_t kThunkBytes = 16;

std::array<Interceptor*, kThunks> interceptors{};
std::atomic<std::size_t> thunks_given = 0;

}  // namespace

// Each thunk pushes its number, which so becomes the first argument on the stack.
asm(R"(
  .pushsection .text
  .hidden kprof_gl_thunks
  .balign 16
kprof_gl_thunks:
  .cfi_startproc
  .set number, 0
  .rept 32768
  endbr64
  mov $number, %r11d
  jmp 1f
  .balign 16
  .set number, number + 1
  .endr
1:
  push %r11
  .cfi_adjust_cfa_offset 8
  call kprof_gl_intercept
  pop %r11
  .cfi_adjust_cfa_offset -8
  ret
  .cfi_endproc
  .popsection
)");

extern "C" __attribute__((visibility("hidden"))) char kprof_gl_thunks[];  // NOLINT(modernize-avoid-c-arrays)

// The last of `spilled` may be the caller's own variables.
extern "C" __attribute__((visibility("hidden"), used, no_sanitize("address"))) Result kprof_gl_intercept(
    Word i0, Word i1, Word i2, Word i3, Word i4, Word i5, double r0, double r1, double r2, double r3,
    double r4, double r5, double r6, double r7, Word number, Word /*return_address*/, Spilled spilled) {
  return interceptors[number]->intercept(
      {{i0, i1, i2, i3, i4, i5}, {r0, r1, r2, r3, r4, r5, r6, r7}, spilled});
}

void* thunk_for(Interceptor& interceptor) {
  const std::size_t number = thunks_given++;
  if (number >= kThunks) return nullptr;
  interceptors[number] = &interceptor;
  return kprof_gl_thunks + number * kThunkBytes;
}

#else

void* thunk_for(Interceptor& /*interceptor*/) { return nullptr; }

#endif

}  // namespace kprof::agent::opengl
