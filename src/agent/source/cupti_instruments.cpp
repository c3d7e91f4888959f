#include "agent/source/cupti_instruments.h"

#include "agent/host/threads.h"
#include "agent/source/instrument.h"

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

void CuptiInstruments::report_cubins(const wire::CodeCounts& counts) {
  for (const wire::FunctionCounts& function : counts.functions) {
    if (auto cubin = cubins_.take(function.cubin)) report_(std::move(*cubin));
  }
}

}  // namespace kprof::agent
