#pragma once

// The calling thread's Python frames, in CPython 3.10 to 3.13. A thread that is within a C call cannot change
// its own frames, so they are read without the GIL: waiting for it could deadlock with the application's
// locks.

#include <array>

#include "common/wire/journal.h"

namespace kprof::agent {

// Valid until the thread returns to Python.
struct PythonFrame {
  const char* code;
  int offset;  // of the current instruction, in bytes

  // Tells frames apart, even if one's code is freed and another's takes its address.
  std::array<std::uint64_t, 4> fingerprint() const;
  wire::Frame describe() const;
};

// Whether the process runs a version whose frames can be read.
bool has_python();

// Innermost first.
std::vector<PythonFrame> python_frames();

}  // namespace kprof::agent
