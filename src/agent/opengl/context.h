#pragma once

#include <optional>

#include "agent/opengl/timer.h"

namespace kprof::agent::opengl {

// What is kept of one of the program's contexts. Only the thread in which it is current may use it.
class Context {
 public:
  // Of the calling thread; null if it has none that kprof saw being made current.
  static Context* current();
  // Call once the vendor has made it current; 0 stands for none.
  static void enter(std::uint64_t handle, bool is_glx);
  static void forget(std::uint64_t handle);

  // Before a call that does work or pushes a group. 0 if it cannot be timed.
  unsigned mark(Tracer& tracer, FindFunction find);
  void add(unsigned start, Timer::Work work);
  void push(std::string name, const ApiCall& call, unsigned start);
  void pop(const ApiCall& call);

  // Records the work whose results have come; or waits for all.
  void collect();
  void finish();
  // The program is about to use this name, which a compatibility profile lets it do without asking.
  void give_up(unsigned query);
  // False after XCloseDisplay, of which the vendor is not told.
  bool is_alive() const;

  std::uint64_t handle = 0;
  bool is_in_list = false;  // where a query would be compiled into it

 private:
  struct Group {
    std::string name;
    std::uint32_t correlation;  // 0 unless it is recorded
    std::uint64_t start;
    unsigned mark;
  };

  bool is_glx_ = false;
  std::optional<Timer> timer_;
  std::vector<Group> groups_;
};

// Records the time since that drawable's last swap.
void end_frame(std::uint64_t drawable, const ApiCall& call);

}  // namespace kprof::agent::opengl
