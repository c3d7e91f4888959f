#include "agent/source/cupti_instruments.h"

#include "agent/host/threads.h"
#include "agent/source/instrument.h"
#include "common/base/error.h"

namespace kprof::agent {

void CuptiInstruments::watch_code() {
  const auto timer = tools_.phases.time(Phases::source);
  const AgentThreadName name;
  watch_.emplace(tools_.cupti, tools_.context);
}

void CuptiInstruments::release() {
  watch_.reset();
  release_patches(tools_);
}

Guard CuptiInstruments::begin_replay() {
  watch_.reset();
  return {nullptr, [this](void* /*nothing*/) { watch_code(); }};
}

std::unique_ptr<Passes> CuptiInstruments::collect(wire::Instrument instrument,
                                                  std::span<wire::CodeCounts> counts) {
  return instrument == wire::Instrument::sampler ? make_sampler(tools_, counts)
                                                 : make_patches(tools_, counts);
}

void CuptiInstruments::report_cubins(wire::CodeCounts& counts) {
  try {
    for (wire::FunctionCounts& function : counts.functions) {
      if (auto cubin = cubins_.take(tools_.context, modules_[counts.launch], function))
        report_(std::move(*cubin));
    }
  } catch (const Fault& fault) {
    counts.failure = fault.what();
    counts.functions.clear();
  }
  // Patches come last, and launches in order.
  if (counts.instrument == wire::Instrument::patches)
    modules_.erase(modules_.begin(), modules_.upper_bound(counts.launch));
}

}  // namespace kprof::agent
