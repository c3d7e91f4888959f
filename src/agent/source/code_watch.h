#pragma once

#include "common/cuda/cupti.h"

namespace kprof::agent {

// Keeps PC sampling enabled but unconfigured, which samples nothing. CUPTI attributes samples only to code
// that was loaded while it was enabled, or before a kernel ran under it ahead of the context's first
// counters.
class CodeWatch {
 public:
  // A failure shows later, as samples that belong to no code.
  CodeWatch(const Cupti& cupti, CUcontext context) : cupti_(cupti), context_(context) {
    CUpti_PCSamplingEnableParams params{CUpti_PCSamplingEnableParamsSize, nullptr, context_};
    enabled_ = cupti_.cuptiPCSamplingEnable(&params) == CUPTI_SUCCESS;
  }
  CodeWatch(CodeWatch&&) = delete;
  ~CodeWatch() {
    CUpti_PCSamplingDisableParams params{CUpti_PCSamplingDisableParamsSize, nullptr, context_};
    if (enabled_) cupti_.cuptiPCSamplingDisable(&params);
  }

 private:
  const Cupti& cupti_;
  CUcontext context_;
  bool enabled_ = false;
};

}  // namespace kprof::agent
