#include "agent/source/cupti_instruments.h"

#include "agent/host/threads.h"
#include "agent/source/patches.h"
#include "agent/source/sampler.h"

namespace kprof::agent {

void CuptiInstruments::watch_code() {
  const auto timer = bench_.phases.time(Phases::source);
  const AgentThreadName name;
  watch_.emplace(bench_.cupti, bench_.context);
}

void CuptiInstruments::release() {
  watch_.reset();
  release_patches(bench_);
}

Guard CuptiInstruments::begin_replay() {
  watch_.reset();
  return {nullptr, [this](void* /*nothing*/) { watch_code(); }};
}

std::unique_ptr<Passes> CuptiInstruments::collect(wire::Instrument instrument,
                                                  std::span<wire::CodeCounts> counts) {
  return instrument == wire::Instrument::sampler ? make_sampler(bench_, counts)
                                                 : make_patches(bench_, counts);
}

void CuptiInstruments::report_cubins(const wire::CodeCounts& counts) {
  for (const wire::FunctionCounts& function : counts.functions) {
    if (auto cubin = cubins_.take(function.cubin)) report_(std::move(*cubin));
  }
}

}  // namespace kprof::agent
