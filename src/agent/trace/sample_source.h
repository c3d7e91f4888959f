#pragma once

#include <functional>
#include <set>

#include "agent/trace/tracer.h"
#include "common/cuda/driver.h"

namespace kprof::agent {

class PmSampling;

// Samples the counters of each GPU that the process uses, in bursts, from a thread for each.
class SampleSource {
 public:
  // Starts a thread whose CUDA calls are not traced.
  using Spawn = std::function<void(std::function<void()>)>;

  SampleSource(Tracer& tracer, const Driver& driver, const SharedLibrary& cupti, Spawn spawn);

  // Call from the application's thread, as an allocation or a launch returns. The first call for a GPU opens
  // its counters, or tells kprof why it cannot.
  void note_use(bool is_launch);
  // Waits for the burst that is under way.
  void stop();

 private:
  void open(int ordinal);
  void sample(PmSampling& counters);

  Tracer& tracer_;
  const Driver& driver_;
  SharedLibrary cupti_;
  Spawn spawn_;
  std::mutex opening_;
  std::set<int> opened_;
  std::atomic<std::uint32_t> launches_ = 0;
  std::atomic<int> threads_ = 0;
  std::atomic<bool> stopped_ = false;
};

}  // namespace kprof::agent
