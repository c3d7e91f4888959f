#pragma once

#include "report/store/host.h"
#include "report/store/writer.h"

namespace kprof::store {

// Adds one run's host to a report. Hold the writer's batch() around every call, the constructor's too.
class HostWriter {
 public:
  HostWriter(Writer& writer, std::uint32_t cores, bool sees_kernel);

  void add_losses(std::uint64_t records);
  // Adds the thread if `id` is 0, and otherwise replaces it. Returns its id.
  Id put(Id id, const HostThread& thread);
  Id add(const HostStack& stack);
  void add(const ThreadSpan& span);
  void add(const CpuSample& sample);
  void add(const LoadedLibrary& library);
  void add(const SystemUse& use);

 private:
  Database& database_;
  Id run_;
};

}  // namespace kprof::store
