#pragma once

#include <string_view>

#include "agent/trace/tracer.h"

namespace kprof::agent {

// One call of the application's to OpenCL or OpenGL. It is recorded if it begins while the trace is on. A
// fatal signal does not stop its thread while it lives, since sending the last events needs the locks that it
// takes.
class ApiCall {
 public:
  ApiCall(Api api, std::string_view name);
  ApiCall(ApiCall&&) = delete;
  ~ApiCall();

  // Call as soon as it has returned. `error` is empty unless it failed.
  void finish(std::string_view error = {});
  bool is_recorded() const { return tracer != nullptr; }

  Tracer* const tracer;  // null unless it is recorded
  const std::uint32_t correlation;
  std::uint64_t start = 0;
  std::uint64_t end = 0;

 private:
  ApiCall(Api api, std::string_view name, Tracer* connected);

  Api api_;
  std::string_view name_;
  const KprofShim* shim_ = nullptr;
};

// `work` needs neither of its names.
void record_work(wire::ApiWork work, std::string_view name, std::string_view device);
void count_untimed_work(std::uint64_t count);

}  // namespace kprof::agent
