#include "agent/source/cupti_instruments.h"

#include "agent/host/threads.h"
#include "agent/source/instrument.h"
#include "common/base/error.h"
#include "common/base/mapped.h"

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
  if (instrument == wire::Instrument::patches) return make_patches(tools_, counts);
  return make_sampler(tools_, counts, mapped(counts, [this](const wire::CodeCounts& own) {
                        return &kernels_.at(own.launch)->function();
                      }));
}

void CuptiInstruments::report_cubins(wire::CodeCounts& counts) {
  try {
    for (wire::FunctionCounts& function : counts.functions) {
      if (auto cubin =
              tools_.cubins.take(tools_.context, kernels_.at(counts.launch)->function().module, function))
        report_(std::move(*cubin));
    }
  } catch (const Fault& fault) {
    counts.failure = fault.what();
    counts.functions.clear();
  }
  // Patches come last, and launches in order.
  if (counts.instrument == wire::Instrument::patches)
    kernels_.erase(kernels_.begin(), kernels_.upper_bound(counts.launch));
}

}  // namespace kprof::agent
