#include "agent/opencl/queues.h"

#include <utility>

namespace kprof::agent::opencl {
namespace {

// For another thread's drain, which a signal may have stopped.
constexpr std::chrono::seconds kLongestWait{1};

}  // namespace

void Queues::add(cl_command_queue queue, cl_device_id device, std::optional<Properties> asked) {
  std::array<char, 256> name{};
  next_.clGetDeviceInfo(device, CL_DEVICE_NAME, name.size() - 1, name.data(), nullptr);
  Tracer* tracer = Tracer::of_this_process();
  const std::lock_guard lock(mutex_);
  queues_[queue] = std::make_shared<Queue>(Queue{++last_number_, name.data(), std::move(asked)});
  if (tracer == nullptr || std::exchange(tracer_, tracer) == tracer) return;
  tracer->add(*this);
  Tracer::finish_first_at_exit();
}

std::optional<Queues::Properties> Queues::asked_for(cl_command_queue queue) const {
  const std::lock_guard lock(mutex_);
  const auto found = queues_.find(queue);
  return found != queues_.end() ? found->second->asked : std::nullopt;
}

void Queues::add(cl_command_queue queue, Command command) {
  const std::lock_guard lock(mutex_);
  // An extension's function makes a queue unseen.
  std::shared_ptr<Queue>& own = queues_[queue];
  if (!own) own = std::make_shared<Queue>(Queue{++last_number_});
  held_.insert(command.event);
  own->commands.push_back(std::move(command));
  busy_.insert(own);
}

bool Queues::holds(cl_event event) const {
  const std::lock_guard lock(mutex_);
  return held_.contains(event);
}

void Queues::drain() {
  const std::unique_lock draining(draining_, std::try_to_lock);
  if (!draining) return;
  std::unique_lock lock(mutex_);
  const std::vector queues(busy_.begin(), busy_.end());
  lock.unlock();
  for (const std::shared_ptr<Queue>& queue : queues) drain(*queue);
  lock.lock();
  std::erase_if(busy_, [](const std::shared_ptr<Queue>& queue) { return queue->commands.empty(); });
}

void Queues::drain(Queue& queue) {
  for (std::unique_lock lock(mutex_); !queue.commands.empty();) {
    const Command& command = queue.commands.front();
    cl_event event = command.event;
    lock.unlock();
    cl_int status = CL_COMPLETE;
    next_.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    if (status > CL_COMPLETE) return;
    record(queue, command);
    lock.lock();
    held_.erase(event);
    queue.commands.pop_front();
    lock.unlock();
    next_.clReleaseEvent(event);
    lock.lock();
  }
}

void Queues::record(Queue& queue, const Command& command) const {
  bool is_timed = true;
  const auto time_of = [&](cl_profiling_info moment) {
    cl_ulong time = 0;
    is_timed &=
        next_.clGetEventProfilingInfo(command.event, moment, sizeof time, &time, nullptr) == CL_SUCCESS;
    return time;
  };
  const cl_ulong queued = time_of(CL_PROFILING_COMMAND_QUEUED);
  const cl_ulong start = time_of(CL_PROFILING_COMMAND_START);
  const cl_ulong end = time_of(CL_PROFILING_COMMAND_END);
  if (!is_timed || end < start) return count_untimed_work(1);
  // It was queued within its call. The device's clock is moved no further than that demands.
  const std::uint64_t guess = queue.to_host_clock ? queued + *queue.to_host_clock : 0;
  const std::uint64_t shift = std::clamp(guess, command.call_start, command.call_end) - queued;
  queue.to_host_clock = shift;
  record_work({start + shift, end + shift, command.bytes, Api::opencl, command.kind, 0, command.correlation,
               0, queue.number},
              command.name, queue.device);
}

void Queues::stop() {
  // OpenCL is torn down next, so nothing may call it again.
  if (!draining_.try_lock_for(kLongestWait)) return;
  std::unique_lock lock(mutex_);
  const auto queues = std::exchange(busy_, {});
  lock.unlock();
  for (const std::shared_ptr<Queue>& queue : queues) drain(*queue);
  lock.lock();
  const std::size_t unfinished = held_.size();
  lock.unlock();
  count_untimed_work(unfinished);
}

}  // namespace kprof::agent::opencl
