#pragma once

namespace kprof::shim {

void watch_cupti(void (*before_use)(const char* function));

}  // namespace kprof::shim
