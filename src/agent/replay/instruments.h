#pragma once

#include "agent/replay/gpu.h"

namespace kprof::agent {

// Looks inside launches, at their instructions.
class Instruments {
 public:
  virtual ~Instruments() = default;

  // Hold this while any counter or instrument is in use.
  virtual Guard begin_replay() = 0;
  // `counts` has an entry for each launch, and must outlive the passes, which fill it in. An entry that they
  // have not reached has no metrics. Once they are destroyed, all code runs as it did before.
  virtual std::unique_ptr<Passes> collect(wire::Instrument instrument,
                                          std::span<wire::CodeCounts> counts) = 0;
  // Ties the counts to their cubins, or fails them, and reports the cubins that they are the first to name.
  virtual void report_cubins(wire::CodeCounts& counts) = 0;
};

}  // namespace kprof::agent
