#pragma once

#include "collect/calibrate/calibration.h"

namespace kprof::calibrate {

// Both need a working driver, as probe_driver() tells. They throw UserError and DriverError.

Gpu find_gpu(int ordinal);

// Runs every microbenchmark, in about two seconds.
Calibration measure(int ordinal);

}  // namespace kprof::calibrate
