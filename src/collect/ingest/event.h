#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "common/wire/records.h"

namespace kprof::collect {

// Counts the agents that connected, from 0.
using ConnectionId = std::uint32_t;

// The runs of application replay differ, so these launches, if any, cannot be measured.
struct Diverged {
  std::vector<wire::LaunchId> launches;
  std::string detail;
};

// The last event of a connection.
struct Closed {
  std::string error;  // empty if the process just ended
};

// What happens on a connection: the agent's records, each followed by kprof's answer if it has one.
using Event = std::variant<wire::Record, Diverged, Closed>;

// Where one connection's events go.
class Route {
 public:
  virtual ~Route() = default;
  virtual void deliver(Event event) = 0;
  virtual wire::Turn turn(const wire::TurnQuery& /*query*/) { return {}; }
};

template <class Record>
const Record* record_in(const Event& event) {
  const auto* record = std::get_if<wire::Record>(&event);
  return record != nullptr ? std::get_if<Record>(record) : nullptr;
}

}  // namespace kprof::collect
