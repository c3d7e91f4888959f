#pragma once

#include <string>

#include "collect/recording/stream.h"
#include "common/base/error.h"

namespace kprof::test {

// The first record of its kind in a file of tests/recordings.
template <class Record>
Record first_recorded(const std::string& name) {
  collect::StreamReader stream(KPROF_SOURCE_DIR "/tests/recordings/" + name + ".kstream");
  while (const auto entry = stream.next()) {
    if (const auto* record = collect::record_in<Record>(entry->second)) return *record;
  }
  throw Fault("the recording lacks a record");
}

}  // namespace kprof::test
