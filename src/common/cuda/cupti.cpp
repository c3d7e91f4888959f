#include "common/cuda/cupti.h"

#include "common/base/error.h"

namespace kprof {

Cupti::Cupti(const SharedLibrary& library) {
#define KPROF_LOAD(name) name = reinterpret_cast<decltype(name)>(library.require(KPROF_QUOTE(name)));
  KPROF_CUPTI_FUNCTIONS(KPROF_LOAD)
#undef KPROF_LOAD
#define KPROF_FIND(name)                                                    \
  name = reinterpret_cast<decltype(name)>(library.find(KPROF_QUOTE(name))); \
  has_profiling_api = has_profiling_api && (name) != nullptr;
  KPROF_PROFILING_API_FUNCTIONS(KPROF_FIND)
#undef KPROF_FIND
}

std::uint32_t Cupti::version() const {
  std::uint32_t version = 0;
  cuptiGetVersion(&version);
  return version;
}

std::string Cupti::error_name(CUptiResult result) const {
  const char* name = nullptr;
  return cuptiGetResultString(result, &name) == CUPTI_SUCCESS ? name
                                                              : "CUPTI error " + std::to_string(result);
}

void Cupti::check(CUptiResult result, const char* action) const {
  if (result != CUPTI_SUCCESS) throw Fault(error_name(result) + " while " + action);
}

}  // namespace kprof
