#pragma once

#include "report/statistics/selection.h"

namespace kprof::query {

// The longest events of a trace, on their tracks in order of time.
struct Timeline {
  enum class Lane { ranges, cuda, os, stream, paging };
  struct Track {
    store::Id process;
    Lane lane;
    std::int64_t number;  // of the thread or stream
    std::int32_t device = 0;
    auto operator<=>(const Track&) const = default;
  };
  struct Event {
    store::Nanoseconds start;
    store::Nanoseconds duration;
    const std::string* name;
    std::uint32_t correlation;
  };

  Timeline(const statistics::Selection& events, std::size_t most);

  std::map<Track, std::vector<Event>> tracks;
  std::uint64_t left_out = 0;
};

}  // namespace kprof::query
