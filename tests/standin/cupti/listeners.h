#pragma once

#include "standin/driver/tap.h"

namespace standin {

// Each hears of all work as it ends, on the stream's thread.
void record_activity(const Finished& work);
void count_range(const Finished& work);
void inspect_code(const Finished& work);
void end_sampled(const Finished& work);

bool is_pc_sampling_enabled();
void note_use_of_counters();

// Hears of each kernel as it begins.
void begin_sampled(const Finished& kernel);

}  // namespace standin
