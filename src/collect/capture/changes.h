#pragma once

// What a launch did to a buffer, and whether another did the same.

#include <cmath>

#include "collect/capture/elements.h"
#include "report/store/capture_file.h"

namespace kprof::capture {

struct ValueRange {
  long double min = HUGE_VALL;  // of the finite values; above `max` if there is none
  long double max = -HUGE_VALL;
  std::uint64_t nans = 0;
  std::uint64_t infinities = 0;

  void add(long double value);
};

struct Changes {
  static constexpr std::size_t kMostSpans = 4;

  ValueRange before;
  ValueRange after;
  ValueRange written;         // the new values of the elements that changed
  std::uint64_t changed = 0;  // elements; bytes at the end that make up no whole one count as one
  // Byte offsets, the end not included. Changes less than 256 bytes apart share a span, and the last span
  // takes in all the rest.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> spans;
};

Changes find_changes(const store::CaptureFile& file, const wire::Buffer& buffer, const ElementType& type);

// As NumPy's isclose, with NaN equal to NaN. It applies only to floating-point types.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

struct Mismatch {
  std::uint64_t count = 0;  // of elements beyond the tolerance
  std::uint64_t tolerated = 0;
  std::uint64_t first_offset = 0;
  long double expected = 0;  // there
  long double actual = 0;

  // The spans are equally long, and start `offset` bytes into their buffer.
  void compare(std::uint64_t offset, Bytes expected_bytes, Bytes actual_bytes, const ElementType& type,
               Tolerance tolerance);
};

}  // namespace kprof::capture
