#pragma once

#include "agent/gpu/helper_kernels.h"
#include "agent/replay/gpu.h"
#include "agent/source/code_copies.h"
#include "common/cuda/counter_lock.h"
#include "common/cuda/cupti.h"

namespace kprof::agent {

// What the instruments of one context work with.
struct InstrumentTools {
  const Driver& driver;
  const Cupti& cupti;
  CUcontext context;
  const wire::Device& device;
  HelperKernels& helpers;
  Phases& phases;
  LoadedCubins& cubins;
};

// The passes of one instrument. It sees each launch by itself, on an otherwise idle GPU.
class Instrument : public Passes {
 public:
  void begin_pass() override { next_ = 0; }
  void resume() final;
  void pause() final;

 protected:
  // Throws Refusal if another process keeps the GPU's counters.
  Instrument(const InstrumentTools& its_tools, std::span<wire::CodeCounts> its_counts);

  virtual void before(std::size_t launch) = 0;
  virtual void after(std::size_t launch) = 0;

  // Appends a count, unless it is zero.
  static void add(wire::CodeCounts& to, std::uint64_t crc, const char* function, std::uint64_t offset,
                  std::size_t metric, std::uint64_t value);

  InstrumentTools tools;
  std::span<wire::CodeCounts> counts;

 private:
  CounterLock turn_;
  std::size_t next_ = 0;
};

// PC sampling. The first pass only times the launches, which decides their sampling periods.
// `functions` are those of the launches.
std::unique_ptr<Passes> make_sampler(const InstrumentTools& tools, std::span<wire::CodeCounts> counts,
                                     std::vector<const Function*> functions);

// SASS metrics, in one pass. Use it after the sampler: until PC sampling has been enabled, CUPTI 13.0 counts
// only the first launch of a process.
std::unique_ptr<Passes> make_patches(const InstrumentTools& tools, std::span<wire::CodeCounts> counts);

// CUPTI keeps a device's patches in the context that first used them. If they outlive it, the next patched
// kernel faults, and so does CUPTI's exit handler.
void release_patches(const InstrumentTools& tools);

}  // namespace kprof::agent
