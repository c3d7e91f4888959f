#pragma once

#include "agent/fake_gpu.h"
#include "agent/replay/instruments.h"

namespace kprof::agent {

// Each instrument takes two passes, and has a launch's counts once it has seen it twice.
class FakeInstruments : public Instruments {
 public:
  explicit FakeInstruments(FakeGpu& gpu) : gpu_(gpu) {}

  Guard begin_replay() override { return nullptr; }
  std::unique_ptr<Passes> collect(wire::Instrument /*instrument*/,
                                  std::span<wire::CodeCounts> counts) override {
    return std::make_unique<FakePasses>(gpu_, counts);
  }
  void report_cubins(wire::CodeCounts& /*counts*/) override {}

 private:
  class FakePasses : public Passes {
   public:
    FakePasses(FakeGpu& gpu, std::span<wire::CodeCounts> counts) : gpu_(gpu), counts_(counts) {}

    void begin_pass() override { next_ = 0; }
    void resume() override {
      if (gpu_.fails()) throw Fault("injected");
    }
    void pause() override {
      wire::CodeCounts& own = counts_[next_++];
      if (++own.passes == 2) own.metrics = {"seen twice"};
    }
    bool end_pass() override {
      EXPECT_EQ(next_, counts_.size());
      return counts_.front().passes < 2;
    }

   private:
    FakeGpu& gpu_;
    std::span<wire::CodeCounts> counts_;
    std::size_t next_ = 0;
  };

  FakeGpu& gpu_;
};

}  // namespace kprof::agent
