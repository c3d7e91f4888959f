#pragma once

// The types as which memory can be read.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace kprof::capture {

using Bytes = std::span<const std::uint8_t>;

struct ElementType {
  const char* name;  // as --as takes it
  std::size_t size;
  bool is_real;
  const char* numpy;  // NumPy lacks bf16, which is widened to f32
  // Exact for every 64-bit integer too. Reads `size` bytes.
  long double (*read)(const std::uint8_t* bytes);
  const char* in_cpp;  // its names there, with commas between

  // The shortest text that tells the value from its neighbours.
  std::string format(long double value) const;
};

// In any letter case. Throws UserError.
const ElementType& element_type(const std::string& name);

// Of a scalar as a demangled signature names it, such as "unsigned int" or "__half"; null for anything else.
const ElementType* element_type_of(std::string_view cpp_type);

}  // namespace kprof::capture
