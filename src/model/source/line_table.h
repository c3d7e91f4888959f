#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "common/base/elf.h"

namespace kprof::source {

// A cubin's DWARF line table. Code inlined from the toolkit's, the compiler's or Triton's own headers is
// given the user's line that called it.
struct LineTable {
  struct File {
    std::string path;
    std::uint64_t size = 0;  // when it was compiled; 0 if unknown
  };
  struct Place {
    std::size_t file = 0;
    std::uint32_t line = 0;  // 0 for none
    bool operator==(const Place&) const = default;
  };

  std::vector<File> files;
  // For each section of code, the place that holds from an offset on.
  std::map<std::size_t, std::map<std::uint64_t, Place>> sections;

  Place find(std::size_t section, std::uint64_t offset) const;
};

// Empty without line information. Throws Fault for a damaged table.
LineTable read_line_table(const Elf& elf);

}  // namespace kprof::source
