#include "model/evaluate/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/base/mapped.h"
#include "model/analysis/source_values.h"
#include "model/evaluate/access.h"
#include "model/evaluate/chip_metrics.h"
#include "model/evaluate/libraries.h"
#include "model/evaluate/program.h"
#include "model/evaluate/schedule.h"

namespace kprof::evaluate {
namespace {

using analysis::Absent;
using analysis::Value;

std::set<std::string> counters_of(const catalog::Layout& layout) {
  std::set<std::string> counters;
  for (const catalog::MetricInfo& metric : layout.metrics)
    counters.insert(metric.counters.begin(), metric.counters.end());
  return counters;
}

Readings read_range(const Schedule& schedule, HostSession& session, const wire::Counters& counters,
                    std::size_t range) {
  std::vector<double> values = session.evaluate(counters.image, range, schedule.counters[counters.config]);
  for (const auto& [config, position, parts] : schedule.throughputs) {
    if (config != counters.config || std::isnan(values[position])) continue;
    // Where a part has no value, Perfworks gives the largest of only some of the others.
    const auto is_missing = [](double part) { return std::isnan(part); };
    if (std::ranges::any_of(session.evaluate(counters.image, range, parts), is_missing))
      values[position] = std::nan("");
  }
  return {counters.config, std::move(values)};
}

Value counter_value(const Schedule& schedule, const Measurement& measurement, const std::string& name) {
  if (const auto total = measurement.source.find(name); total != measurement.source.end())
    return total->second;
  const char* reason =
      analysis::is_source_value(name) ? "it comes only with --section source" : "the launch was not measured";
  if (const auto place = schedule.places.find(name); place != schedule.places.end()) {
    for (const Readings& readings : measurement.readings) {
      if (readings.config != place->second.config) continue;
      const double value = readings.values.at(place->second.position);
      if (std::isfinite(value)) return value;
      reason = "CUPTI gave no value for it";
    }
  }
  if (name == kDurationCounter && measurement.nanoseconds)
    return static_cast<double>(*measurement.nanoseconds);
  return Absent{measurement.why_missing.empty() ? reason : measurement.why_missing};
}

}  // namespace

struct Plan::State {
  State(Target its_target, Schedule its_schedule, catalog::Resolution resolution)
      : target(std::move(its_target)), schedule(std::move(its_schedule)), program(std::move(resolution)) {}

  static Plan with_counters(const catalog::Catalog& catalog, const catalog::Request& request,
                            const Target& target) {
    const MetricIndex index(target);
    ChipMetrics metrics(&index);
    const catalog::ChipView chip(catalog.tables(), target.chip, metrics);
    // Without a refused counter, the formulas that use it no longer need their other counters.
    for (;;) {
      catalog::Resolution resolution = catalog::resolve(catalog, request, chip);
      Schedule packed = evaluate::schedule(target, index, counters_of(resolution.layout));
      for (const std::string& name : packed.refused) {
        metrics.refuse(
            name, fmt::format("{}CUPTI cannot collect {} for single launches{}", catalog::kNotSupported,
                              catalog::base_name(name),
                              target.availability.empty() ? "" : " here, as under MIG or on a virtual GPU"));
      }
      if (!packed.refused.empty()) continue;
      for (catalog::MetricInfo& metric : resolution.layout.metrics)
        metric.spans_passes = packed.spans_passes(metric.counters);
      return Plan(std::make_shared<State>(target, std::move(packed), std::move(resolution)));
    }
  }

  Target target;
  Schedule schedule;
  Program program;
};

Plan Plan::without_counters(const catalog::Catalog& catalog, const catalog::Request& request,
                            const wire::Device& device) {
  const Target target{device.chip};
  std::optional<MetricIndex> index;
  if (can_profile(target)) index.emplace(target);
  const ChipMetrics metrics(index ? &*index : nullptr, counters_missing_reason(device.access));
  const catalog::ChipView chip(catalog.tables(), target.chip, metrics);
  return Plan(std::make_shared<State>(target, Schedule{}, catalog::resolve(catalog, request, chip)));
}

Plan Plan::for_device(const catalog::Catalog& catalog, const catalog::Request& request,
                      const wire::Device& device) {
  if (access_problem(catalog, device)) return without_counters(catalog, request, device);
  return State::with_counters(catalog, request, {device.chip, device.counter_availability});
}

Plan Plan::for_chip(const catalog::Catalog& catalog, const catalog::Request& request,
                    const std::string& chip) {
  require_profilable(catalog, chip);
  return State::with_counters(catalog, request, {chip});
}

const catalog::Layout& Plan::layout() const { return state_->program.layout(); }

const wire::Plan& Plan::configs() const { return state_->schedule.plan; }

std::uint32_t Plan::passes() const {
  std::uint32_t total = 0;
  for (const wire::CounterConfig& config : configs().configs) total += config.passes;
  return total;
}

std::vector<Readings> Plan::read(const wire::Counters& counters) const {
  if (counters.config >= state_->schedule.counters.size()) {
    throw Fault(fmt::format("counters arrived for config {}, which the plan does not have", counters.config));
  }
  std::vector<std::uint32_t> own = counters.ranges;
  if (own.size() != counters.launches.size()) {
    own.resize(counters.launches.size());
    std::iota(own.begin(), own.end(), 0);
  }
  const std::size_t ranges = range_count(counters.image);
  const std::size_t kernels = own.empty() ? 0 : std::size_t{std::ranges::max(own)} + 1;
  if (ranges != kernels)
    throw Fault(fmt::format("CUPTI recorded {} ranges for {} launches", ranges, kernels));
  HostSession session(state_->target);
  return mapped(own,
                [&](std::size_t range) { return read_range(state_->schedule, session, counters, range); });
}

std::vector<Value> Plan::values(const wire::Device& device, const wire::Launch& launch,
                                const Measurement& measurement) const {
  return state_->program.run({device, launch}, [&](const std::string& name) {
    return counter_value(state_->schedule, measurement, name);
  });
}

void warm_up() noexcept try {
  analysis::launch_values();
  listed_chips();
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): planning meets it again and reports it
}

}  // namespace kprof::evaluate
