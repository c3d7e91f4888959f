#pragma once

#include <string>
#include <vector>

namespace kprof::source {

// The id of the section whose launches have listings.
inline constexpr const char* kSectionId = "source";

struct Options {
  bool import_files = false;
  std::vector<std::string> folders;  // searched for files that are not where they were compiled
};

}  // namespace kprof::source
