#pragma once

// What `kprof inspect` shows. `as`, unless null, is the type of every buffer.

#include <iosfwd>

#include "collect/capture/values.h"

namespace kprof::capture {

// The launch, its arguments and its buffers.
void write_overview(const store::CaptureFile& file, const ElementType* as, std::ostream& out);
void write_overview_json(const store::CaptureFile& file, const ElementType* as, std::ostream& out);

void write_values(const store::CaptureFile& file, const Values& values, std::ostream& out);

// Its number, where its pointers lead, or its bytes.
std::string describe_argument(const store::CaptureFile& file, std::size_t index);

}  // namespace kprof::capture
