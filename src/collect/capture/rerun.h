#pragma once

// Runs a captured launch in a process of its own, which kprof then profiles like any other.

#include <string>
#include <vector>

#include "collect/capture/changes.h"

namespace kprof::capture {

inline constexpr const char* kRerunWord = "--rerun-capture";

struct Rerun {
  std::string capture;
  std::string cubin;  // empty for the captured one
  wire::Dim3 grid{};
  wire::Dim3 block{};
  std::string type;  // of every buffer; empty for those that the arguments give
  Tolerance tolerance;
};

struct OutputCheck {
  std::vector<std::string> differences;  // one for each buffer that has any
  std::uint64_t tolerated = 0;           // values that differ within the tolerance
};

// The command that runs it. The order, and later the outcome, are kept in the file `exchange`.
std::vector<std::string> rerun_command(const Rerun& order, const std::string& exchange);

// What that command does.
int rerun(const std::string& path);

// Throws UserError if the launch could not be run.
OutputCheck read_output_check(const std::string& exchange);

}  // namespace kprof::capture
