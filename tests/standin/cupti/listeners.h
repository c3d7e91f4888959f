#pragma once

#include "standin/driver/tap.h"

namespace standin {

// Each hears of all work as it ends, on the stream's thread.
void record_activity(const Finished& work);
void count_range(const Finished& work);
void inspect_code(const Finished& work);

}  // namespace standin
