#pragma once

#include <chrono>
#include <deque>
#include <map>

#include "agent/host/gate.h"
#include "agent/replay/gpu.h"
#include "common/cuda/driver.h"

namespace kprof::agent {

// Knows how far the GPUs have got with the application's work, from an event after each launch. That tells a
// long queue, which is worth waiting for, from work that waits for a call kprof is holding up.
// No call is legal while a stream is being captured.
class Progress {
 public:
  Progress(const Driver& driver, const Gate& gate, std::chrono::milliseconds wait_limit);

  void set_wait_limit(std::chrono::milliseconds limit) { wait_limit_ = limit; }
  void add_context(CUcontext context) { contexts_.try_emplace(context); }
  void remove_context(CUcontext context);

  // Call after work was issued to `stream` of `context`. With a null stream, it ends only when all work has.
  Ticket mark(CUcontext context, CUstream stream);
  // Call once for each piece of work whose ticket nobody needs. An event costs as much as a launch, so of a
  // fast stream of work only a part is marked.
  bool wants_mark();
  void mark_if_room(CUcontext context, CUstream stream);

  // Call for all work that may write memory, with null if its stream is not known.
  void note_work_in(CUstream stream);
  // Whether no other stream has had work since the GPUs were last found idle.
  bool has_work_only_in(CUstream stream) const;

  bool has_finished(Ticket ticket);
  // As Gpu::wait_idle, or with a ticket as Gpu::wait_for.
  bool wait_idle(Patience patience, std::optional<Ticket> enough = std::nullopt);
  // The parts of that wait, for a caller that lets the gate go between them. Both throw Refusal.
  void record_everything();
  bool is_everything_done() const;
  // Has the driver deliver what kernels printed. Call only after wait_idle has succeeded: it has no limit.
  void synchronize_idle_contexts() const;

 private:
  struct Events {
    CUevent everything = nullptr;
    std::vector<CUevent> spare;
  };
  struct Marker {
    Ticket ticket;
    CUcontext context;
    CUevent event;  // null if it could not be recorded: finished only once all is idle
  };

  CUevent spare_event(CUcontext context);
  bool is_done(const Marker& marker) const;
  void retire(const Marker& marker);
  bool retire_finished();
  bool is_past(std::chrono::steady_clock::duration waited, Patience patience) const;

  const Driver& driver_;
  const Gate& gate_;
  std::chrono::milliseconds wait_limit_;
  std::map<CUcontext, Events> contexts_;
  std::deque<Marker> markers_;
  std::optional<CUstream> busy_stream_;  // null for several
  Ticket last_ticket_ = 0;
  double marks_allowed_ = 0;
  std::chrono::steady_clock::time_point last_wanted_;
  std::optional<Ticket> stalled_at_;  // the oldest unfinished work when a wait last reached the limit
};

}  // namespace kprof::agent
