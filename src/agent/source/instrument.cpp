#include "agent/source/instrument.h"

#include <algorithm>

namespace kprof::agent {

Instrument::Instrument(const InstrumentTools& its_tools, std::span<wire::CodeCounts> its_counts)
    : tools(its_tools), counts(its_counts), turn_(tools.device.identity) {
  if (!turn_.held())
    throw Refusal{wire::SkipReason::counters_busy, "another kprof process holds the counters"};
}

void Instrument::resume() {
  const auto timer = tools.phases.time(Phases::source);
  tools.helpers.synchronize();
  before(next_);
}

void Instrument::pause() {
  const auto timer = tools.phases.time(Phases::source);
  tools.helpers.synchronize();
  ++counts[next_].passes;
  after(next_++);
}

void Instrument::add(wire::CodeCounts& to, std::uint64_t crc, const char* function, std::uint64_t offset,
                     std::size_t metric, std::uint64_t value) {
  if (value == 0 || function == nullptr) return;
  const auto cubin = static_cast<std::uint32_t>(crc);
  auto own = std::ranges::find_if(to.functions, [&](const wire::FunctionCounts& known) {
    return known.cubin == cubin && known.name == function;
  });
  if (own == to.functions.end()) own = to.functions.insert(own, {cubin, function});
  own->offsets.push_back(offset);
  own->metrics.push_back(metric);
  own->values.push_back(value);
}

}  // namespace kprof::agent
