#pragma once

#include <array>

#include "common/cuda/cupti.h"

namespace kprof::agent {

// Keeps PC sampling enabled but never started, which samples nothing. CUPTI attributes samples only to code
// that was loaded while it was enabled, or before a kernel ran under it ahead of the context's first
// counters.
class CodeWatch {
 public:
  // A failure shows later, as samples that belong to no code.
  CodeWatch(const Cupti& cupti, CUcontext context);
  CodeWatch(CodeWatch&&) = delete;
  ~CodeWatch();

 private:
  void configure();

  const Cupti& cupti_;
  CUcontext context_;
  bool enabled_ = false;
  // CUPTI asks for room, and has nothing to put there.
  std::array<CUpti_PCSamplingStallReason, 256> reasons_{};
  CUpti_PCSamplingPCData record_{.size = sizeof record_, .stallReason = reasons_.data()};
  CUpti_PCSamplingData data_{.size = sizeof data_, .collectNumPcs = 1, .pPcData = &record_};
};

}  // namespace kprof::agent
