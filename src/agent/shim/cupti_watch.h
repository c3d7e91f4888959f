#pragma once

#include "agent/shim/shim.h"

namespace kprof::shim {

void watch_cupti(KprofShim::CuptiListener before_use);

}  // namespace kprof::shim
