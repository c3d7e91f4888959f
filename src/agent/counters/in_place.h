#pragma once

#include "agent/counters/cupti_counters.h"

namespace kprof::agent {

// Application replay: measures one pass of a launch while the application's own call runs it, or only
// watches whether it ends by itself. Every launch it starts on gets an outcome through `report`.
class InPlace {
 public:
  InPlace(Gpu& gpu, CuptiCounters& counters, bool flushes, RecordSink report);

  // Returns whether the launch will be followed; if so, call after() or withdraw() next.
  // `flush_done` waits for the cache flush, which runs on another stream than the launch.
  // A range is not followed: it stays open, whatever else runs, until end_range() or withdraw().
  bool before(wire::LaunchId launch, wire::Unit unit, StreamKey stream, wire::Turn turn,
              const std::function<void()>& flush_done);
  void after();
  void withdraw(const Refusal& why);
  bool is_in_range() const { return is_open() && unit_ == wire::Unit::range; }
  void end_range();

  // A launch that outlasted the wait stays open until it ends.
  bool is_open() const { return stream_.has_value(); }
  void try_close(Patience patience);
  // Call before other work: on another stream it would be counted as part of a launch that is still running.
  void before_other_work(StreamKey stream);

 private:
  void begin_pass(wire::Turn turn, const std::function<void()>& flush_done);
  wire::Record take_result();
  void reset();

  Gpu& gpu_;
  CuptiCounters& counters_;
  bool flushes_;
  RecordSink report_;
  std::optional<StreamKey> stream_;  // of the open launch
  wire::Unit unit_ = wire::Unit::kernel;
  wire::TurnStyle style_ = wire::TurnStyle::automatic;
  Guard untimed_;
  std::unique_ptr<Collection> collection_;  // null in a trial
  wire::Counters result_;
  bool outlasted_ = false;
  bool disturbed_ = false;
};

}  // namespace kprof::agent
