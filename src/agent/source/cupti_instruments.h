#pragma once

#include <optional>

#include "agent/replay/instruments.h"
#include "agent/source/code_watch.h"
#include "agent/source/instrument.h"
#include "agent/source/loaded_cubins.h"

namespace kprof::agent {

// For one context, which must be current for every call.
class CuptiInstruments : public Instruments {
 public:
  CuptiInstruments(const InstrumentTools& tools, LoadedCubins& cubins, RecordSink report)
      : tools_(tools), cubins_(cubins), report_(std::move(report)) {}

  // Only code that is loaded from here on gets samples.
  void watch_code();
  // CUPTI times no kernel while it watches. The context need not be current.
  void stop_watching() { watch_.reset(); }
  // Call before the context ends, which need not be current.
  void release();

  // Call for each launch that may be inspected.
  void expect(wire::LaunchId launch, CUmodule module) { modules_[launch] = module; }

  Guard begin_replay() override;
  std::unique_ptr<Passes> collect(wire::Instrument instrument, std::span<wire::CodeCounts> counts) override;
  void report_cubins(wire::CodeCounts& counts) override;

 private:
  InstrumentTools tools_;
  LoadedCubins& cubins_;
  RecordSink report_;
  std::optional<CodeWatch> watch_;
  std::map<wire::LaunchId, CUmodule> modules_;
};

}  // namespace kprof::agent
