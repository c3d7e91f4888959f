#pragma once

#include <CL/cl_icd.h>

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "agent/trace/api_call.h"

namespace kprof::agent::opencl {

// The program's queues, and their commands until each has its times. Thread-safe, and never holds its lock
// within OpenCL, whose callbacks may call back.
class Queues : public EventSource {
 public:
  using Properties = std::vector<cl_queue_properties>;
  struct Command {
    cl_event event;  // of which this holds a reference
    ApiWorkKind kind;
    std::string name;
    std::uint64_t bytes;
    std::uint32_t correlation;
    std::uint64_t call_start;
    std::uint64_t call_end;
  };

  // There is only one.
  explicit Queues(const cl_icd_dispatch& next);

  // `asked` is given if kprof turned profiling on, and holds the list that the program passed.
  void add(cl_command_queue queue, cl_device_id device, std::optional<Properties> asked);
  std::optional<Properties> asked_for(cl_command_queue queue) const;
  void add(cl_command_queue queue, Command command);
  // Lets go of what has ended, and calls `count` while nothing more can go. Says whether it holds the event,
  // which is null when another object is counted.
  bool count_references(cl_event event, const std::function<void()>& count);

  // Records the commands that have ended, up to each queue's first that has not.
  void drain_fronts();
  // The same, and those behind it in a queue that is out of order.
  void drain() override;
  void stop() override;

 private:
  struct Queue {
    std::int32_t number;
    std::string device;
    std::optional<Properties> asked;
    bool is_in_order = true;
    std::optional<std::uint64_t> to_host_clock;
    std::list<Command> commands;
  };

  void drain_all(bool is_thorough);
  void drain(Queue& queue, bool is_thorough);
  void forget_commands();
  void record(Queue& queue, const Command& command) const;

  const cl_icd_dispatch& next_;
  mutable std::mutex mutex_;
  std::recursive_timed_mutex* draining_ = new std::recursive_timed_mutex;  // a forked child gets a new one
  bool is_draining_ = false;  // releasing an event may call the program back
  bool is_stopped_ = false;
  const Tracer* tracer_ = nullptr;
  std::int32_t last_number_ = 0;
  std::map<cl_command_queue, std::shared_ptr<Queue>> queues_;
  std::set<std::shared_ptr<Queue>> busy_;
  std::set<cl_event> held_;
};

}  // namespace kprof::agent::opencl
