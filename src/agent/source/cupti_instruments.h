#pragma once

#include <optional>

#include "agent/program/kernel_launch.h"
#include "agent/replay/instruments.h"
#include "agent/source/code_watch.h"
#include "agent/source/instrument.h"

namespace kprof::agent {

// For one context, which must be current for every call.
class CuptiInstruments : public Instruments {
 public:
  CuptiInstruments(const InstrumentTools& tools, RecordSink report)
      : tools_(tools), report_(std::move(report)) {}

  // Only code that is loaded from here on gets samples.
  void watch_code();
  // CUPTI times no kernel while it watches. The context need not be current.
  void stop_watching() { watch_.reset(); }
  // Call before the context ends, which need not be current.
  void release();

  // Call for each launch that may be inspected.
  void expect(wire::LaunchId launch, std::shared_ptr<const KernelLaunch> kernel) {
    kernels_[launch] = std::move(kernel);
  }

  Guard begin_replay() override;
  std::unique_ptr<Passes> collect(wire::Instrument instrument, std::span<wire::CodeCounts> counts) override;
  void report_cubins(wire::CodeCounts& counts) override;

 private:
  InstrumentTools tools_;
  RecordSink report_;
  std::optional<CodeWatch> watch_;
  std::map<wire::LaunchId, std::shared_ptr<const KernelLaunch>> kernels_;
};

}  // namespace kprof::agent
