#pragma once

#include <string>

#include "store/model.h"

namespace kprof::launch {

inline constexpr const char* kNotSaved = "not_saved";

// For a file that a run was to leave. `has_start`: it does hold what had been committed.
inline store::Message explain_unsaved(const std::string& path, const std::string& why,
                                      bool has_start = false) {
  return {store::Severity::error, kNotSaved,
          path + (has_start ? " was not saved to its end: " : " was not saved: ") + why,
          "For a whole file, run again with room on its disk, or name a file on another."};
}

}  // namespace kprof::launch
