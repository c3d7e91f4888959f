#pragma once

#include <cstdint>

namespace kprof {

// A process's place in a job that a launcher started. Each is -1 where the launcher does not say.
struct Rank {
  std::int32_t index = -1;
  std::int32_t count = -1;
};

// From the variables of torchrun, Open MPI, PMI or Slurm: the innermost launcher's, in that order.
Rank own_rank();

}  // namespace kprof
