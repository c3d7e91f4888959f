#pragma once

// The options of ncu that kprof does not act on.

#include <span>

#include "cli/command.h"
#include "report/store/model.h"

namespace kprof::cli {

struct NcuOption {
  enum Treatment { ignored, refused };
  const char* name;
  bool takes_value;
  Treatment treatment;
  const char* words;  // why it has no effect, or the alternative
};

std::span<const NcuOption> ncu_only_options();

// A note for each option that cannot apply. Throws UserError, with the alternative, for one that a script
// would rely on.
std::vector<store::Message> check_ncu_options(const Command& command);

}  // namespace kprof::cli
