#include "common/base/rank.h"

#include <utility>

#include "common/base/text.h"
#include "common/base/units.h"

namespace kprof {
namespace {

std::int32_t number_in(const char* variable) {
  const auto number = parse_count(environment_variable(variable));
  return number && *number <= INT32_MAX ? static_cast<std::int32_t>(*number) : -1;
}

}  // namespace

Rank own_rank() {
  for (const auto& [index, count] : {std::pair{"RANK", "WORLD_SIZE"},
                                     {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                     {"PMI_RANK", "PMI_SIZE"},
                                     {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
                                     {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}) {
    if (const Rank rank{number_in(index), number_in(count)}; rank.index >= 0) return rank;
  }
  return {};
}

}  // namespace kprof
