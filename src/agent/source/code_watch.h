#pragma once

#include "common/cuda/cupti.h"

namespace kprof::agent {

// Keeps PC sampling enabled but never started, which samples nothing. CUPTI attributes samples only to code
// that was loaded while it was enabled, or before a kernel ran under it ahead of the context's first
// counters. With CUPTI 13.1 or later it does nothing.
class CodeWatch {
 public:
  // A failure shows later, as samples that belong to no code.
  CodeWatch(const Cupti& cupti, CUcontext context);
  CodeWatch(CodeWatch&&) = delete;
  ~CodeWatch();

 private:
  const Cupti& cupti_;
  CUcontext context_;
  bool enabled_ = false;
};

}  // namespace kprof::agent
