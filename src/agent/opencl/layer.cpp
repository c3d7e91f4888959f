#include "agent/opencl/layer.h"

#include <cstring>
#include <tuple>

#include "agent/opencl/queues.h"
#include "agent/origin/journal.h"

namespace kprof::agent::opencl {
namespace {

cl_icd_dispatch next{};
Queues& queues = *new Queues(next);

std::string name_of_error(cl_int code) {
  static const std::map<cl_int, std::string>& names = *new std::map<cl_int, std::string>{
#include "opencl_errors.inc"
  };
  if (code == CL_SUCCESS) return "";
  return names.contains(code) ? names.at(code) : "error " + std::to_string(code);
}

std::string name_of_kernel(cl_kernel kernel) {
  std::size_t size = 0;
  next.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, nullptr, &size);
  std::string name(size, '\0');
  next.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, size, name.data(), nullptr);
  return name.substr(0, name.find('\0'));
}

// Times need a queue with profiling on. These five turn that on, and show the program what it asked for.

cl_command_queue create_queue(cl_context context, cl_device_id device, cl_command_queue_properties asked,
                              cl_int* error) {
  cl_command_queue queue =
      next.clCreateCommandQueue(context, device, asked | CL_QUEUE_PROFILING_ENABLE, error);
  const bool is_added = (asked & CL_QUEUE_PROFILING_ENABLE) == 0;
  if (queue != nullptr)
    queues.add(queue, device, is_added ? std::optional(Queues::Properties()) : std::nullopt);
  return queue;
}

cl_command_queue create_queue_with_properties(cl_context context, cl_device_id device,
                                              const cl_queue_properties* list, cl_int* error) {
  Queues::Properties asked;
  for (const auto* pair = list; pair != nullptr && *pair != 0; pair += 2)
    asked.insert(asked.end(), pair, pair + 2);
  Queues::Properties given = asked;
  if (list != nullptr) asked.push_back(0);
  std::size_t at = 0;
  while (at < given.size() && given[at] != CL_QUEUE_PROPERTIES) at += 2;
  if (at == given.size()) given.insert(given.end(), {CL_QUEUE_PROPERTIES, 0});
  const bool is_added = (given[at + 1] & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE)) == 0;
  given[at + 1] |= CL_QUEUE_PROFILING_ENABLE;
  given.push_back(0);
  cl_command_queue queue =
      next.clCreateCommandQueueWithProperties(context, device, is_added ? given.data() : list, error);
  if (queue != nullptr) queues.add(queue, device, is_added ? std::optional(std::move(asked)) : std::nullopt);
  return queue;
}

cl_int get_queue_info(cl_command_queue queue, cl_command_queue_info what, std::size_t room, void* value,
                      std::size_t* size) {
  const std::optional<Queues::Properties> asked = queues.asked_for(queue);
  if (asked && what == CL_QUEUE_PROPERTIES_ARRAY) {
    if (const cl_int error = next.clGetCommandQueueInfo(queue, what, 0, nullptr, nullptr)) return error;
    const std::size_t bytes = asked->size() * sizeof(cl_queue_properties);
    if (value != nullptr && room < bytes) return CL_INVALID_VALUE;
    if (value != nullptr) std::ranges::copy(*asked, static_cast<cl_queue_properties*>(value));
    if (size != nullptr) *size = bytes;
    return CL_SUCCESS;
  }
  if (what == CL_QUEUE_REFERENCE_COUNT) queues.count_references(nullptr, [] {});
  const cl_int error = next.clGetCommandQueueInfo(queue, what, room, value, size);
  if (asked && what == CL_QUEUE_PROPERTIES && error == CL_SUCCESS && value != nullptr)
    *static_cast<cl_command_queue_properties*>(value) &=
        ~cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE};
  return error;
}

cl_int get_event_info(cl_event event, cl_event_info what, std::size_t room, void* value, std::size_t* size) {
  cl_int error = CL_SUCCESS;
  const auto ask = [&] { error = next.clGetEventInfo(event, what, room, value, size); };
  if (what != CL_EVENT_REFERENCE_COUNT || value == nullptr) {
    ask();
  } else if (queues.count_references(event, ask) && error == CL_SUCCESS) {
    --*static_cast<cl_uint*>(value);
  }
  return error;
}

cl_int get_profiling_info(cl_event event, cl_profiling_info what, std::size_t room, void* value,
                          std::size_t* size) {
  cl_command_queue queue = nullptr;
  next.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), static_cast<void*>(&queue),
                      nullptr);
  if (queues.asked_for(queue)) return CL_PROFILING_INFO_NOT_AVAILABLE;
  return next.clGetEventProfilingInfo(event, what, room, value, size);
}

std::uint64_t bytes_in(std::size_t size) { return size; }
std::uint64_t bytes_in(const std::size_t* region) { return region[0] * region[1] * region[2]; }

enum class Role { plain, wait, kernel, transfer };

// One for each entry of the table.
template <auto kEntry, Role kRole, std::size_t kSizeAt, class Function>
struct Hook;

template <auto kEntry, Role kRole, std::size_t kSizeAt, class Result, class... Arguments>
struct Hook<kEntry, kRole, kSizeAt, Result (*)(Arguments...)> {
  static inline const char* name = nullptr;
  static inline Result (*target)(Arguments...) = nullptr;
  static constexpr bool kReturnsError = std::is_same_v<Result, cl_int>;
  static constexpr bool kWritesError = !kReturnsError && (std::is_same_v<Arguments, cl_int*> || ...);
  static constexpr bool kQueuesWork = kRole == Role::kernel || kRole == Role::transfer;
  using Tuple = std::tuple<Arguments...>;

  static Result call(Arguments... given) {
    Tuple arguments(given...);
    cl_int own_error = CL_SUCCESS;
    cl_int* error = &own_error;
    cl_event own_event = nullptr;
    if constexpr (kWritesError) error = provide(std::get<sizeof...(Arguments) - 1>(arguments), &own_error);
    ApiCall traced(Api::opencl, name);
    // What the program lets go of must not live on in a finished command.
    if constexpr (kRole == Role::wait) {
      queues.drain_fronts();
      traced.start = now();
    }
    if constexpr (kQueuesWork) {
      if (traced.is_recorded()) provide(std::get<cl_event*>(arguments), &own_event);
    }
    if constexpr (std::is_void_v<Result>) {
      std::apply(target, arguments);
      traced.finish();
    } else {
      const Result result = std::apply(target, arguments);
      if constexpr (kReturnsError) *error = result;
      traced.finish(name_of_error(*error));
      if constexpr (kQueuesWork) {
        if (traced.is_recorded() && *error == CL_SUCCESS) follow(traced, arguments, own_event != nullptr);
      }
      if constexpr (kRole != Role::plain) queues.drain_fronts();
      return result;
    }
  }

  template <class Value>
  static Value* provide(Value*& place, Value* own) {
    return place = place != nullptr ? place : own;
  }

  static void follow(const ApiCall& traced, const Tuple& arguments, bool is_own_event) {
    Queues::Command command{*std::get<cl_event*>(arguments),
                            ApiWorkKind::transfer,
                            name,
                            0,
                            traced.correlation,
                            traced.start,
                            traced.end};
    if (!is_own_event) next.clRetainEvent(command.event);
    if constexpr (kSizeAt != 0) command.bytes = bytes_in(std::get<kSizeAt>(arguments));
    if constexpr (kRole == Role::kernel) command.kind = ApiWorkKind::kernel;
    if constexpr ((std::is_same_v<Arguments, cl_kernel> || ...))
      command.name = name_of_kernel(std::get<cl_kernel>(arguments));
    queues.add(std::get<0>(arguments), std::move(command));
  }
};

template <auto kEntry, Role kRole = Role::plain, std::size_t kSizeAt = 0, class Function>
void hook(cl_icd_dispatch& table, const char* name, Function target) {
  using Own = Hook<kEntry, kRole, kSizeAt, Function>;
  Own::name = name;
  Own::target = target;
  if (next.*kEntry != nullptr) table.*kEntry = Own::call;
}

}  // namespace

const cl_icd_dispatch* stand_before(const cl_icd_dispatch& given, std::size_t entries) {
  static std::atomic<bool> started = false;
  if (started.exchange(true)) return nullptr;
  std::memcpy(&next, &given, std::min(entries * sizeof(void*), sizeof next));
  static cl_icd_dispatch table = next;
#define KPROF_DISGUISED(name, target) hook<&cl_icd_dispatch::name>(table, #name, target);
#define KPROF_CALL(name) KPROF_DISGUISED(name, next.name)
#define KPROF_WAIT(name) hook<&cl_icd_dispatch::name, Role::wait>(table, #name, next.name);
#define KPROF_KERNEL(name) hook<&cl_icd_dispatch::name, Role::kernel>(table, #name, next.name);
#define KPROF_TRANSFER(name, size_at) \
  hook<&cl_icd_dispatch::name, Role::transfer, size_at>(table, #name, next.name);
#include "agent/opencl/calls.inc"
  return &table;
}

}  // namespace kprof::agent::opencl
