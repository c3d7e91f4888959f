#include "model/evaluate/libraries.h"

#include <string>

#include "common/base/error.h"
#include "common/base/toolkit.h"

namespace kprof::evaluate {

const Libraries& libraries() {
  static const Libraries loaded = [] {
    const SharedLibrary cupti = load_cupti();
    // CUPTI asks the loader for Perfworks by its bare name, and so gets this copy.
    const SharedLibrary perfworks = load_beside(cupti, "libnvperf_host.so");
    auto params = KPROF_PARAMS(NVPW_InitializeHost);
    require_success(KPROF_FUNCTION(perfworks, NVPW_InitializeHost)(&params), "NVPW_InitializeHost");
    return Libraries{cupti, perfworks};
  }();
  return loaded;
}

void require_success(int status, const char* function) {
  if (status != 0) throw Fault(std::string(function) + " failed with status " + std::to_string(status));
}

}  // namespace kprof::evaluate
