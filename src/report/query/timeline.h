#pragma once

#include "report/statistics/selection.h"

namespace kprof::query {

// Numbers distinct values in the order in which they come. 0 is the empty one.
template <class Value>
class Numbered {
 public:
  std::uint32_t number_of(const Value& value) {
    const auto [entry, added] = numbers_.try_emplace(value, static_cast<std::uint32_t>(values.size()));
    if (added) values.push_back(value);
    return entry->second;
  }

  std::vector<Value> values{Value()};

 private:
  std::map<Value, std::uint32_t> numbers_{{Value(), 0}};
};

// All the time of a trace's events, on their tracks. Beyond `most` events, short neighbours are merged.
class Timeline {
 public:
  enum class Lane { stream, paging, queue, ranges, frames, cuda, api, os, states };
  static constexpr store::Id kNoProcess = INT32_MAX;
  struct Track {
    store::Id process;  // kNoProcess for a thread's states
    Lane lane;
    std::int32_t device;
    std::int64_t number;      // of the thread or stream
    std::uint32_t title = 0;  // for the lanes of other APIs and of states
    auto operator<=>(const Track&) const = default;
  };
  // What an event has besides its name and times.
  struct Facts {
    std::string line;  // that launched it
    std::string operator_name;
    store::Dim3 grid{};
    store::Dim3 block{};
    std::int64_t bytes = 0;
    store::Id error = 0;
    bool spans_threads = false;  // a start/end range holds the calls of every thread
    std::string place;           // of a wait
    auto operator<=>(const Facts&) const = default;
  };
  struct Event {
    store::Nanoseconds start;
    store::Nanoseconds end;
    std::uint32_t name;             // 0 if merged events differ in it
    std::uint32_t facts;            // likewise
    std::uint32_t correlation = 0;  // a call shares it with its GPU work
    std::uint32_t count = 1;
    store::Nanoseconds busy = end - start;  // without the gaps between merged events
    store::Nanoseconds gpu_ns = -1;         // of the work that a range launched; -1 if unknown
  };
  // In order of their starts. Only in the last of kMostRows can events overlap.
  using Row = std::vector<Event>;
  static constexpr std::size_t kMostRows = 16;

  Timeline(const statistics::Selection& events, std::size_t most);

  std::map<Track, std::vector<Row>> tracks;
  Numbered<std::string> names;
  Numbered<std::string> titles;
  Numbered<Facts> facts;
  store::Nanoseconds grain = 0;  // events that are shorter may have been merged

 private:
  void add(const Track& track, const Event& event);
  void add_work(const statistics::Selection& events);
  void add_api(const statistics::Selection& events, Api api);
  void add_states(const statistics::Selection& events);
  void merge_short_events();
  void time_ranges_on_gpu(const statistics::Selection& events);

  std::size_t most_;
  std::size_t count_ = 0;
  std::map<Track, Row> unsorted_;
};

}  // namespace kprof::query
