#include "agent/source/code_watch.h"

namespace kprof::agent {
namespace {

// From here on a sampler cannot idle. Unconfigured, it cannot be disabled once a kernel has run. Configured,
// it takes the GPU's counters at the application's next launch, which crashes if another process has them.
constexpr std::uint32_t kCannotIdle = 130100;

}  // namespace

CodeWatch::CodeWatch(const Cupti& cupti, CUcontext context) : cupti_(cupti), context_(context) {
  CUpti_PCSamplingEnableParams params{CUpti_PCSamplingEnableParamsSize, nullptr, context_};
  enabled_ = cupti_.version() < kCannotIdle && cupti_.cuptiPCSamplingEnable(&params) == CUPTI_SUCCESS;
}

CodeWatch::~CodeWatch() {
  CUpti_PCSamplingDisableParams params{CUpti_PCSamplingDisableParamsSize, nullptr, context_};
  if (enabled_) cupti_.cuptiPCSamplingDisable(&params);
}

}  // namespace kprof::agent
