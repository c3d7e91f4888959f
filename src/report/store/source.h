#pragma once

// The rows of a report that the section `source` adds. docs/source.md gives their meaning.

#include <map>

#include "report/store/model.h"

namespace kprof::store {

struct SourceFile {
  std::string path;
  std::string digest;   // of the text that was profiled; empty if it could not be read
  std::string content;  // only with --import-source
};

struct Instruction {
  Id function = 0;
  std::uint32_t offset = 0;
  std::string kind;  // "local", "fp64", ...; empty for most
  std::string text;  // empty without nvdisasm
  Id file = 0;       // 0 without line information
  std::uint32_t line = 0;
};

struct Executions {
  std::uint64_t warps = 0;
  std::uint64_t threads = 0;  // on the instruction's path, and not predicated off
  std::uint64_t divergent_branches = 0;
  std::uint64_t sectors = 0;
  std::uint64_t excess_sectors = 0;
  std::uint64_t wavefronts = 0;
  std::uint64_t bank_conflicts = 0;
};

struct Samples {
  std::uint64_t waiting = 0;  // found a warp at the instruction
  std::uint64_t caused = 0;   // found a warp, wherever, that the instruction was holding up
};

// What an instruction, or several together, did in one or more launches.
struct Activity {
  Executions executions;
  std::map<std::string, Samples> stalls;  // by reason: "long_scoreboard"
};

}  // namespace kprof::store
