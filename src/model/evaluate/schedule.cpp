#include "model/evaluate/schedule.h"

#include "common/base/mapped.h"
#include "common/base/scope_exit.h"
#include "model/evaluate/libraries.h"
#include "model/evaluate/packing.h"

namespace kprof::evaluate {
namespace {

using Names = std::vector<std::string>;

// None if Perfworks cannot tell, which errs on the safe side for both callers.
std::set<std::size_t> passes_with(const wire::CounterConfig& config, const std::string& signal) {
  if (!KPROF_HAS_PERFWORKS(NVPW_Config_GetRawCounterInfo)) return {};
  std::vector<std::size_t> passes(config.passes);
  auto params = KPROF_ASK(NVPW_Config_GetRawCounterInfo, .pConfig = config.image.data(),
                          .configSize = config.image.size(), .pRawCounterName = signal.c_str(),
                          .pPassIndices = passes.data(), .numPassIndices = passes.size());
  passes.resize(params.numPassIndices);
  return {passes.begin(), passes.end()};
}

void narrow(std::optional<std::set<std::size_t>>& common, const std::set<std::size_t>& passes) {
  if (!common) common = passes;
  std::erase_if(*common, [&](std::size_t pass) { return !passes.contains(pass); });
}

// A signal that is kept for each unit takes up to 200 times the room of its sum. Only the Profiling API needs
// the result, which is empty if Perfworks makes none for the chip.
wire::Bytes data_prefix(const Target& target, const std::set<std::string>& signals,
                        const std::set<std::string>& by_unit) {
  auto create = KPROF_PARAMS(NVPW_CUDA_CounterDataBuilder_Create, .pChipName = target.chip.c_str(),
                             .pCounterAvailabilityImage = target.availability_or_null());
  if (!KPROF_HAS_PERFWORKS(NVPW_CUDA_CounterDataBuilder_Create) ||
      KPROF_TRY_PERFWORKS(NVPW_CUDA_CounterDataBuilder_Create, create) != NVPA_STATUS_SUCCESS) {
    return {};
  }
  NVPA_CounterDataBuilder* const builder = create.pCounterDataBuilder;
  const ScopeExit destroy_builder([builder] {
    auto destroy = KPROF_PARAMS(NVPW_CounterDataBuilder_Destroy, .pCounterDataBuilder = builder);
    KPROF_TRY_PERFWORKS(NVPW_CounterDataBuilder_Destroy, destroy);
  });
  const auto requests = mapped(
      signals, [&](const std::string& signal) { return request_for(signal, by_unit.contains(signal)); });
  auto add = KPROF_PARAMS(NVPW_CounterDataBuilder_AddMetrics, .pCounterDataBuilder = builder,
                          .pRawMetricRequests = requests.data(), .numMetricRequests = requests.size());
  if (!requests.empty()) KPROF_PERFWORKS(NVPW_CounterDataBuilder_AddMetrics, add);
  auto get = KPROF_ASK(NVPW_CounterDataBuilder_GetCounterDataPrefix, .pCounterDataBuilder = builder);
  wire::Bytes prefix(get.bytesCopied);
  get.bytesAllocated = prefix.size();
  get.pBuffer = prefix.data();
  KPROF_PERFWORKS(NVPW_CounterDataBuilder_GetCounterDataPrefix, get);
  return prefix;
}

// Finds where each counter of one config is measured, and gives the config its prefix.
void complete(const Target& target, const MetricIndex& index, std::uint32_t number, Schedule& result) {
  wire::CounterConfig& config = result.plan.configs[number];
  const Names& counters = result.counters[number];
  std::set<std::string> signals, by_unit;
  for (std::size_t position = 0; position < counters.size(); ++position) {
    Schedule::Place place{number, position};
    by_unit.merge(index.signals_needed_by_unit(counters[position]));
    if (Names parts = index.breakdown(counters[position]); !parts.empty())
      result.throughputs.push_back({number, position, std::move(parts)});
    const auto [required, optional] = index.signals(counters[position]);
    for (const std::string& signal : required) {
      signals.insert(signal);
      narrow(place.passes, passes_with(config, signal));
    }
    // A metric prefers an optional signal that the image has a slot for, so there must be none that no
    // pass fills.
    for (const std::string& signal : optional) {
      if (!passes_with(config, signal).empty()) signals.insert(signal);
    }
    result.places[counters[position]] = std::move(place);
  }
  config.data_prefix = data_prefix(target, signals, by_unit);
  config.counters = counters;
}

}  // namespace

bool Schedule::spans_passes(const std::vector<std::string>& names) const {
  std::set<std::uint32_t> configs;
  std::optional<std::set<std::size_t>> common;
  for (const std::string& name : names) {
    const Place& place = places.at(name);
    if (!place.passes) continue;
    configs.insert(place.config);
    narrow(common, *place.passes);
  }
  return configs.size() > 1 || (common && common->empty());
}

Schedule schedule(const Target& target, const MetricIndex& index, const std::set<std::string>& counters) {
  Packing packing = pack(target, index, counters);
  Schedule result{.refused = std::move(packing.refused)};
  for (Packing::Group& group : packing.groups) {
    result.plan.configs.push_back(std::move(group.config));
    result.counters.push_back(std::move(group.counters));
    complete(target, index, result.counters.size() - 1, result);
  }
  return result;
}

}  // namespace kprof::evaluate
