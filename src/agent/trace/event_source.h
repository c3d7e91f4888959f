#pragma once

#include <chrono>

namespace kprof::agent {

// One kind of thing that is traced. It puts its events into the journal, and is never destroyed.
class EventSource {
 public:
  virtual ~EventSource() = default;
  // False, with the reason sent to kprof, if it cannot trace. Throws Fault.
  virtual bool start() { return true; }
  // Moves what it has gathered into the journal. May overlap stop(), on another thread.
  virtual void drain() = 0;
  // The last drain, as the process ends.
  virtual void stop() { drain(); }
  virtual std::chrono::milliseconds drain_interval() const { return std::chrono::milliseconds(500); }
};

}  // namespace kprof::agent
