#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kprof::source {

// Names the nvdisasm to use in place of the toolkit's.
inline constexpr const char* kDisassemblerVariable = "KPROF_NVDISASM";

struct Disassembly {
  std::vector<std::string> texts;  // one for each instruction
  std::string problem;             // why they are empty
};

// Runs nvdisasm, which takes a third of a second to start: call it on a thread of its own. At most one runs
// for each processor. `architecture` is 90 for sm_90.
Disassembly disassemble(const std::vector<std::uint8_t>& code, int architecture);

}  // namespace kprof::source
