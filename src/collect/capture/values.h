#pragma once

// The values behind a pointer, for the terminal and for NumPy.

#include <iosfwd>

#include "collect/capture/elements.h"
#include "report/store/capture_file.h"

namespace kprof::capture {

struct Values {
  std::string name;  // "arg1", "arg3_0" for the first pointer of several, or "buffer2"
  std::size_t buffer = 0;
  std::uint64_t offset = 0;  // of element 0 within the buffer
  const ElementType* type = nullptr;
  bool is_type_assumed = false;
  std::uint64_t first = 0;  // the elements, cut to those that the buffer holds
  std::uint64_t end = 0;

  void each(const store::CaptureFile& file,
            const std::function<void(std::uint64_t index, const std::uint8_t* before,
                                     const std::uint8_t* after)>& visit) const;
};

// A one-dimensional array in NumPy's format 1.0.
void write_npy(const store::CaptureFile& file, const Values& values, bool after, std::ostream& out);

}  // namespace kprof::capture
