#pragma once

#include <cstdint>
#include <cstdlib>

namespace kprof {

// Answers CUPTI's request for room for activity records. Whoever gets the buffer back must std::free it.
inline void give_activity_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  constexpr std::size_t kBufferBytes = 1 << 20;
  *buffer = static_cast<std::uint8_t*>(std::malloc(kBufferBytes));
  *size = *buffer != nullptr ? kBufferBytes : 0;
  *most_records = 0;
}

}  // namespace kprof
