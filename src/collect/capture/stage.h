#pragma once

#include "collect/capture/addresses.h"
#include "collect/capture/rerun.h"

namespace kprof::capture {

// Restores the memory, runs the launch once and compares what it leaves. For a process that does nothing
// else: nothing is freed. Throws UserError or Fault.
OutputCheck run_on_gpu(const store::CaptureFile& file, const Addresses& addresses, const Rerun& order);

}  // namespace kprof::capture
