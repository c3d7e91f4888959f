#pragma once

#include "agent/gpu/toolbox.h"
#include "agent/replay/gpu.h"
#include "probe/counter_lock.h"
#include "probe/cupti.h"

namespace kprof::agent {

// What the instruments of one context work with.
struct Bench {
  const Cupti& cupti;
  CUcontext context;
  const wire::Device& device;
  Toolbox& toolbox;
  Phases& phases;
};

// The passes of one instrument. It sees each launch by itself, on an otherwise idle GPU.
class Instrument : public Passes {
 public:
  void begin_pass() override { next_ = 0; }
  void resume() final;
  void pause() final;

 protected:
  // Throws Refusal if another process keeps the GPU's counters.
  Instrument(const Bench& its_bench, std::span<wire::CodeCounts> its_counts);

  virtual void before(std::size_t launch) = 0;
  virtual void after(std::size_t launch) = 0;

  // Appends a count, unless it is zero.
  static void add(wire::CodeCounts& to, std::uint64_t crc, const char* function, std::uint64_t offset,
                  std::size_t metric, std::uint64_t value);

  Bench bench;
  std::span<wire::CodeCounts> counts;

 private:
  CounterLock turn_;
  std::size_t next_ = 0;
};

}  // namespace kprof::agent
