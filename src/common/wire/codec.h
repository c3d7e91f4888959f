#pragma once

// A frame is a record's type (4 bytes), its payload's size (8) and the payload, all little-endian. A reader
// ignores fields beyond those it knows and keeps the defaults of those that are missing.

#include <cstddef>
#include <functional>
#include <optional>
#include <span>

#include "common/base/error.h"
#include "common/wire/records.h"

namespace kprof::wire {

inline constexpr std::uint64_t kMaxFrameBytes = std::uint64_t{8} << 30;

class Malformed : public Fault {
 public:
  using Fault::Fault;
};

// Takes every byte it is given.
using Sink = std::function<void(std::span<const std::uint8_t>)>;
// Fills the start of the span and returns how much; 0 at the end of the stream.
using Source = std::function<std::size_t(std::span<std::uint8_t>)>;

// Large counter images reach the sink without being copied.
void write_frame(const Record& record, const Sink& sink);

// Returns nothing at a clean end of the stream. Throws Malformed for a damaged or cut-short frame. Memory
// grows with the bytes that arrive, not with the sizes a frame claims.
std::optional<Record> read_frame(const Source& source);

}  // namespace kprof::wire
