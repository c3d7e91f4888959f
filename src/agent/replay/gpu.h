#pragma once

// The edge of the window logic: everything it needs from a GPU, its counters and the process around it.

#include <memory>
#include <numeric>

#include "agent/memory/gpu_memory.h"
#include "agent/replay/window.h"

namespace kprof::agent {

enum class Patience : std::uint8_t {
  glance,    // about as long as a typical kernel
  limit,     // until the GPU shows no progress for the wait limit
  blocking,  // beyond that while no other thread is held up, for a call that would have waited anyway
};

// Puts the device back as it was when this was made.
using Rewind = std::function<void()>;

// Throws Refusal unless the application's other threads have slept since it was made.
using ParkedCheck = std::function<void()>;

// What kernels can do to the host's memory on this system.
struct HostAccess {
  bool locks_managed = false;     // the host faults on managed memory while any kernel runs
  bool reaches_pageable = false;  // any memory of the process, where it lies
};

class Gpu {
 public:
  virtual ~Gpu() = default;

  // Waits for all of the application's work; false if some is still running. Throws Refusal after a fault.
  virtual bool wait_idle(Patience patience) = 0;
  // The same, but it is enough if this work ends.
  virtual bool wait_for(Ticket ticket, Patience patience) = 0;
  virtual bool has_finished(Ticket ticket) = 0;

  // Throws Refusal unless every other application thread is asleep until woken.
  virtual ParkedCheck require_parked_threads() = 0;
  // Cheap, and for threads in any state: the check throws if one has run since.
  virtual ParkedCheck time_threads() = 0;
  virtual HostAccess host_access() const = 0;

  // Saves the whole context, even what has no address. Slow. Throws Refusal.
  virtual Rewind save_everything() = 0;

  // Takes the memory that replay needs; throws Refusal if there is none.
  virtual void prepare_replay() = 0;
  virtual void flush_caches() = 0;
  // Discards what kernels print while the guard lives.
  virtual Guard mute_output() = 0;
  // Stops the timing of the application's kernels while the guard lives: it would show in the counters.
  virtual Guard pause_timing() { return nullptr; }
  virtual std::uint64_t sm_clock_hz() = 0;
  // How many the agent has launched of those that flush caches and move memory.
  virtual std::uint64_t own_kernels() const = 0;
};

// Measures a number of launches in one or more passes. Destroying it ends the measuring.
class Passes {
 public:
  virtual ~Passes() = default;

  virtual void begin_pass() = 0;
  // Call before the cache flush that precedes a launch. What starting the counters leaves in L2 is then gone.
  virtual void expect_flush() {}
  // Only launches between resume() and pause() are measured.
  virtual void resume() = 0;
  virtual void pause() = 0;
  // Returns whether it needs another pass.
  virtual bool end_pass() = 0;
};

// The passes of one config's counters.
class Collection : public Passes {
 public:
  // Call last.
  virtual wire::Bytes take_image() = 0;
};

// What a pass gives CUPTI to count.
struct Ranges {
  std::vector<std::uint32_t> places;  // of each launch among the ranges, which end with the last
  bool is_pushed = false;             // one range, around whatever runs

  static Ranges in_a_row(std::size_t launches, bool is_pushed = false) {
    Ranges ranges{std::vector<std::uint32_t>(launches), is_pushed};
    std::iota(ranges.places.begin(), ranges.places.end(), 0);
    return ranges;
  }

  std::size_t count() const { return places.back() + 1; }
  // As wire::Counters::ranges.
  std::vector<std::uint32_t> on_wire() const { return count() > places.size() ? places : decltype(places)(); }
};

class Counters {
 public:
  virtual ~Counters() = default;

  virtual std::uint32_t config_count() const = 0;
  // Without that, each kernel from a pass's first flush or launch to its last launch takes a range.
  virtual bool can_pause() const = 0;
  // How many fit an image of reasonable size.
  virtual std::size_t most_ranges() = 0;
  virtual std::unique_ptr<Collection> collect(std::uint32_t config, const Ranges& ranges) = 0;

  // Whether the counters can show which kernels use memory outside their GPU.
  virtual bool can_audit() = 0;
  // Has `run` make the passes, and returns an entry for each kernel. `config` is as for wire::Audit.
  virtual std::vector<wire::Traffic> audit(std::uint32_t config, const Ranges& kernels,
                                           const std::function<void(Passes&)>& run) = 0;

  // Closes counters that were kept open after a collection. The GPU must be idle.
  virtual void close_kept() {}
};

}  // namespace kprof::agent
