#pragma once

#include "collect/capture/elements.h"
#include "report/store/capture_file.h"

namespace kprof::capture {

// An aligned word of an argument that leads into a buffer.
struct Pointer {
  std::uint64_t at = 0;  // within the argument
  std::size_t buffer = 0;
  std::uint64_t offset = 0;  // within the buffer
};

struct Argument {
  std::string type;  // empty if the kernel's name has no signature
  Bytes bytes;
  const ElementType* scalar = nullptr;   // its own type, if it is a number
  const ElementType* element = nullptr;  // what its pointers lead to, if the type tells
  std::vector<Pointer> pointers;
};

// "void f<a, b>(int, g<x, y>)" gives "int" and "g<x, y>". Empty for a name with no signature.
std::vector<std::string> parameter_types(const std::string& signature);

// Valid while the file lives.
std::vector<Argument> arguments_of(const store::CaptureFile& file);

// For each buffer, the type that the arguments give it; null where they give none, or disagree.
std::vector<const ElementType*> buffer_types(const store::CaptureFile& file);

// "buffer 2", or "variable NAME"
std::string name_buffer(const store::CaptureFile& file, std::size_t index);

}  // namespace kprof::capture
