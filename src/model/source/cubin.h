#pragma once

#include <string>
#include <vector>

#include "model/source/line_table.h"
#include "model/source/machine_code.h"

namespace kprof::source {

struct FunctionCode {
  std::vector<std::uint8_t> bytes;
  // One of each for every instruction.
  std::vector<Operation> operations;
  std::vector<LineTable::Place> places;
};

// A function with the subroutines that the compiler appended to it. Throws Fault if the cubin lacks it.
FunctionCode read_code(const Elf& cubin, const LineTable& lines, const std::string& name, int architecture);

}  // namespace kprof::source
