#pragma once

// The Events record: what a process has noted since it last sent one.

#include "common/wire/events.h"
#include "common/wire/fields.h"

namespace kprof::wire {

// The frame that calls a torch.nn.Module has this and the module's class as its function.
inline constexpr std::string_view kModulePrefix = "nn.Module: ";

// A Python frame comes whole, with its file as the module and its line as the offset.
struct Frame {
  std::string module;
  std::uint64_t offset = 0;  // of the return address
  // kprof adds these as the stack arrives, so that a recording holds them too.
  std::string function;
  std::string file;
  std::uint32_t line = 0;
  KPROF_FIELDS(module, offset, function, file, line)
};

struct Stack {
  std::vector<Frame> frames;  // innermost first
  StackId outer = 0;          // an earlier stack, whose frames follow
  KPROF_FIELDS(frames, outer)
};

// A thread of the process, or the first thread of one of its ancestors.
struct Task {
  std::int32_t pid = 0;
  std::int32_t thread = 0;
  std::int32_t parent_pid = 0;
  std::string name;
  KPROF_FIELDS(pid, thread, parent_pid, name)
};

struct StreamName {
  std::uint32_t stream = 0;
  std::string name;
  KPROF_FIELDS(stream, name)
};

struct TracedDevice {
  std::int32_t ordinal = 0;
  std::string name;
  std::string compute_capability;
  std::uint64_t memory_bytes = 0;
  std::uint32_t multiprocessors = 0;
  KPROF_FIELDS(ordinal, name, compute_capability, memory_bytes, multiprocessors)
};

// Everything since the process's last such record.
struct Events {
  std::vector<std::string> names;  // these three continue the numbering
  std::vector<Scope> scopes;
  std::vector<Stack> stacks;
  std::vector<HostCall> cuda_calls;
  std::vector<HostCall> os_calls;
  std::vector<RangeEdge> ranges;
  std::vector<GpuWork> work;
  std::vector<MemoryChange> memory;
  std::vector<Task> tasks;
  std::vector<StreamName> streams;
  std::vector<TracedDevice> devices;
  std::string paging_gap;  // why unified memory's migrations cannot be recorded
  std::uint64_t dropped_work = 0;
  std::uint64_t untimed_work = 0;
  std::uint64_t dropped_os_calls = 0;
  std::uint64_t untracked_ranges = 0;  // past a limit on names or nesting
  std::uint64_t ended_at = 0;          // set as the process ends
  std::vector<Sample> samples;
  std::vector<Sample> capacities;  // the most that some of those could have counted
  std::uint64_t lost_samples = 0;
  std::vector<NodeOrigin> node_origins;  // in the order of `work`
  std::vector<HostCall> opencl_calls;
  std::vector<HostCall> opengl_calls;
  std::vector<ApiWork> api_work;
  KPROF_FIELDS(names, scopes, stacks, cuda_calls, os_calls, ranges, work, memory, tasks, streams, devices,
               paging_gap, dropped_work, untimed_work, dropped_os_calls, untracked_ranges, ended_at, samples,
               capacities, lost_samples, node_origins, opencl_calls, opengl_calls, api_work)

  std::size_t count() const {
    return cuda_calls.size() + os_calls.size() + ranges.size() + work.size() + memory.size() +
           opencl_calls.size() + opengl_calls.size() + api_work.size();
  }
  bool is_empty() const {
    const auto is_set = [](const auto& field) {
      if constexpr (requires { field.empty(); }) {
        return !field.empty();
      } else {
        return field != 0;
      }
    };
    return std::apply([&](const auto&... field) { return !(is_set(field) || ...); }, fields());
  }
};

}  // namespace kprof::wire
