#pragma once

#include <CL/cl_icd.h>

#include <deque>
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

  explicit Queues(const cl_icd_dispatch& next) : next_(next) {}

  // `asked` is given if kprof turned profiling on, and holds the list that the program passed.
  void add(cl_command_queue queue, cl_device_id device, std::optional<Properties> asked);
  std::optional<Properties> asked_for(cl_command_queue queue) const;
  void add(cl_command_queue queue, Command command);
  bool holds(cl_event event) const;

  // Records the commands that have ended.
  void drain() override;
  void stop() override;

 private:
  struct Queue {
    std::int32_t number;
    std::string device;
    std::optional<Properties> asked;
    std::optional<std::uint64_t> to_host_clock;
    std::deque<Command> commands;
  };

  void drain(Queue& queue);
  void record(Queue& queue, const Command& command) const;

  const cl_icd_dispatch& next_;
  mutable std::mutex mutex_;
  std::timed_mutex draining_;
  const Tracer* tracer_ = nullptr;
  std::int32_t last_number_ = 0;
  std::map<cl_command_queue, std::shared_ptr<Queue>> queues_;
  std::set<std::shared_ptr<Queue>> busy_;
  std::set<cl_event> held_;
};

}  // namespace kprof::agent::opencl
