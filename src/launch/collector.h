#pragma once

#include <map>
#include <vector>

#include "launch/recorder.h"
#include "launch/stream.h"
#include "launch/workers.h"

namespace kprof::launch {

// Takes the events of all connections off the application's path: worker threads save and record them, each
// connection's in order.
class Collector {
 public:
  // `stream` may be null.
  Collector(const Recorder::Shared& shared, StreamWriter* stream);

  // From any thread. Blocks while too many counter images wait, which in turn holds the agent back.
  void submit(ConnectionId connection, Event event);
  // Commits what has been recorded, soon.
  void checkpoint();
  // Waits for every event, and throws if one could not be recorded.
  void drain() { workers_.drain(); }

 private:
  Recorder::Shared shared_;
  StreamWriter* stream_;
  std::vector<std::map<ConnectionId, Recorder>> recorders_;  // for each lane
  Workers workers_;
};

}  // namespace kprof::launch
