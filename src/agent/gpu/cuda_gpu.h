#pragma once

#include "agent/gpu/helper_kernels.h"
#include "agent/gpu/progress.h"
#include "agent/host/threads.h"

namespace kprof::agent {

// The window logic's GPU, for one context, which must be current for every call.
class CudaGpu : public Gpu {
 public:
  CudaGpu(const Driver& driver, HelperKernels& helpers, Progress& progress, const Gate& gate, Phases& phases,
          CUcontext context, const wire::Device& device, const wire::Settings& settings,
          std::function<Guard()> pause_timing);

  void note_heap_use() { uses_heap_ = true; }
  bool uses_heap() const { return uses_heap_; }

  bool wait_idle(Patience patience) override;
  bool wait_for(Ticket ticket, Patience patience) override;
  std::uint64_t own_kernels() const override { return helpers_.launches(); }
  bool has_finished(Ticket ticket) override { return progress_.has_finished(ticket); }
  ParkedCheck require_parked_threads() override;
  ParkedCheck time_threads() override;
  // Without waiting for any to fall asleep.
  bool are_threads_parked() const;
  HostAccess host_access() const override { return host_access_; }
  Rewind save_everything() override;
  void prepare_replay() override;
  void flush_caches() override { helpers_.flush_caches(); }
  Guard mute_output() override;
  Guard pause_timing() override { return pause_timing_(); }
  std::uint64_t sm_clock_hz() override { return helpers_.sm_clock_hz(); }

 private:
  ParkedThreads other_threads() const;

  const Driver& driver_;
  HelperKernels& helpers_;
  Progress& progress_;
  const Gate& gate_;
  Phases& phases_;
  CUcontext context_;
  HostAccess host_access_;
  const wire::Settings& settings_;
  std::function<Guard()> pause_timing_;
  bool uses_heap_ = false;
};

}  // namespace kprof::agent
