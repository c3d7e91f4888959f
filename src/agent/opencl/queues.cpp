#include "agent/opencl/queues.h"

#include <pthread.h>

#include <utility>

namespace kprof::agent::opencl {
namespace {

// For another thread's drain, which may be within a callback of the program's.
constexpr std::chrono::seconds kLongestWait{1};

}  // namespace

Queues::Queues(const cl_icd_dispatch& next) : next_(next) {
  static Queues* const only = this;
  pthread_atfork([] { only->mutex_.lock(); }, [] { only->mutex_.unlock(); },
                 [] {
                   only->forget_commands();
                   only->draining_ = new std::recursive_timed_mutex;
                   only->is_draining_ = false;
                   only->mutex_.unlock();
                 });
}

void Queues::forget_commands() {
  for (const std::shared_ptr<Queue>& queue : std::exchange(busy_, {})) queue->commands.clear();
}

void Queues::add(cl_command_queue queue, cl_device_id device, std::optional<Properties> asked) {
  std::array<char, 256> name{};
  next_.clGetDeviceInfo(device, CL_DEVICE_NAME, name.size() - 1, name.data(), nullptr);
  cl_command_queue_properties flags = 0;
  next_.clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, nullptr);
  const std::lock_guard lock(mutex_);
  queues_[queue] = std::make_shared<Queue>(Queue{++last_number_, name.data(), std::move(asked),
                                                 (flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0});
}

std::optional<Queues::Properties> Queues::asked_for(cl_command_queue queue) const {
  const std::lock_guard lock(mutex_);
  const auto found = queues_.find(queue);
  return found != queues_.end() ? found->second->asked : std::nullopt;
}

void Queues::add(cl_command_queue queue, Command command) {
  Tracer* tracer = Tracer::of_this_process();
  const std::lock_guard lock(mutex_);
  // An extension's function makes a queue unseen.
  std::shared_ptr<Queue>& own = queues_[queue];
  if (!own) own = std::make_shared<Queue>(Queue{++last_number_});
  held_.insert(command.event);
  own->commands.push_back(std::move(command));
  busy_.insert(own);
  if (tracer == nullptr || std::exchange(tracer_, tracer) == tracer) return;
  tracer->add(*this);
  Tracer::finish_first_at_exit();
}

bool Queues::count_references(cl_event event, const std::function<void()>& count) {
  const std::unique_lock draining(*draining_, kLongestWait);
  if (draining) drain_all(event == nullptr);
  count();
  const std::lock_guard lock(mutex_);
  return held_.contains(event);
}

void Queues::drain_fronts() {
  if (const std::unique_lock draining(*draining_, std::try_to_lock); draining) drain_all(false);
}

// Once the process is ending, OpenCL may be gone, unless the program itself still calls it.
void Queues::drain() {
  if (const std::unique_lock draining(*draining_, std::try_to_lock); draining && !is_stopped_)
    drain_all(true);
}

void Queues::drain_all(bool is_thorough) {
  if (std::exchange(is_draining_, true)) return;
  std::unique_lock lock(mutex_);
  const std::vector queues(busy_.begin(), busy_.end());
  lock.unlock();
  for (const std::shared_ptr<Queue>& queue : queues) drain(*queue, is_thorough && !queue->is_in_order);
  lock.lock();
  std::erase_if(busy_, [](const std::shared_ptr<Queue>& queue) { return queue->commands.empty(); });
  is_draining_ = false;
}

void Queues::drain(Queue& queue, bool is_thorough) {
  std::unique_lock lock(mutex_);
  auto command = queue.commands.begin();
  for (std::size_t left = queue.commands.size(); left > 0; --left) {
    cl_event event = command->event;
    lock.unlock();
    cl_int status = CL_COMPLETE;
    next_.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    if (status > CL_COMPLETE && !is_thorough) return;
    if (status <= CL_COMPLETE) record(queue, *command);
    lock.lock();
    if (status > CL_COMPLETE) {
      ++command;
      continue;
    }
    held_.erase(event);
    command = queue.commands.erase(command);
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
  const std::unique_lock draining(*draining_, kLongestWait);
  if (!draining || is_draining_) return;
  is_stopped_ = true;
  drain_all(true);
  std::unique_lock lock(mutex_);
  std::size_t unfinished = 0;
  for (const std::shared_ptr<Queue>& queue : busy_) unfinished += queue->commands.size();
  forget_commands();
  lock.unlock();
  count_untimed_work(unfinished);
}

}  // namespace kprof::agent::opencl
