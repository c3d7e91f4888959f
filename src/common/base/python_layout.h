#pragma once

// Offsets within CPython's private structures, on 64-bit systems, in builds with a GIL.

#include <array>
#include <string_view>

namespace kprof::python {

struct Layout {
  std::string_view version;
  int thread_to_frame;
  int then_to_frame;  // -1 if that is the frame already
  int previous;
  int code;
  int instruction;  // a pointer into the code, or in 3.10 an index
  int owner;        // -1 if every frame is Python's own
  int locals;
  int file;  // within the code, and followed by its name
  // The rest serve a reader in another process, which cannot call Python's functions.
  int runtime_to_interpreter;
  int interpreter_to_thread;
  int pthread;
  int qualified_name;  // in 3.10 the plain one
  int first_line;
  int line_table;
  int instructions;
  int ascii_text;
  int other_text;
};

inline constexpr std::array kLayouts = {
    Layout{"3.10.", 24, -1, 24, 32, 96, -1, 352, 104, 32, 8, 176, 112, 40, 120, -1, 48, 72},
    Layout{"3.11.", 56, 8, 48, 32, 56, -1, 72, 112, 40, 16, 152, 128, 72, 136, 184, 48, 72},
    Layout{"3.12.", 56, 0, 8, 0, 56, 70, 72, 112, 40, 72, 136, 128, 68, 136, 192, 40, 56},
    Layout{"3.13.", 72, -1, 8, 0, 56, 70, 72, 112, 632, 7344, 152, 128, 68, 136, 200, 40, 56}};

inline constexpr char kOwnedByC = 3;
inline constexpr int kObjectType = 8;
inline constexpr int kNextThread = 8;
inline constexpr int kTextState = 32;
inline constexpr int kTextLength = 16;  // of bytes too
inline constexpr int kBytesData = 32;
inline constexpr unsigned kCompactAscii = 0x60;

}  // namespace kprof::python
