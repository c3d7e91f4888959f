#pragma once

#include <optional>

#include "agent/replay/instruments.h"
#include "agent/source/code_watch.h"
#include "agent/source/cubin_shelf.h"
#include "agent/source/instrument.h"

namespace kprof::agent {

// For one context, which must be current for every call.
class CuptiInstruments : public Instruments {
 public:
  CuptiInstruments(const Bench& bench, CubinShelf& cubins, Report report)
      : bench_(bench), cubins_(cubins), report_(std::move(report)) {}

  // Only code that is loaded from here on gets samples.
  void watch_code();
  // Call before the context ends, which need not be current.
  void release();

  Guard begin_replay() override;
  std::unique_ptr<Passes> collect(wire::Instrument instrument, std::span<wire::CodeCounts> counts) override;
  void report_cubins(const wire::CodeCounts& counts) override;

 private:
  Bench bench_;
  CubinShelf& cubins_;
  Report report_;
  std::optional<CodeWatch> watch_;
};

}  // namespace kprof::agent
