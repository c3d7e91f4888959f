#include "report/query/sampled_kinds.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "common/base/mapped.h"
#include "model/analysis/attribution.h"

namespace kprof::query {
namespace {

using namespace sampled;
using store::Gpu;

constexpr std::uint64_t kMostSamples = 200'000;
constexpr std::uint64_t kSamplesInStretch = 2000;
// Work this near to a sample may have counted in it.
constexpr store::Nanoseconds kMargin = 5000;
constexpr double kMostOverlappedShare = 0.25;
// A kernel's start and end differ from its middle, so a part of one launch may mislead.
constexpr double kLeastSampledLaunches = 0.9;
constexpr double kEnoughSampledNs = 5e6;
constexpr double kSectorBytes = 32;

// A sum of counters, for each second or in percent of the first one's peak.
struct Formula {
  const char* name;
  std::vector<Counter> counters;
  double bytes_each = 0;  // 0 for a percentage
};

const std::vector<Formula> kFormulas = {{"dram_bandwidth", {dram_reads, dram_writes}, 1},
                                        {"dram_read_bandwidth", {dram_reads}, 1},
                                        {"l2_bandwidth", {l2_sectors}, kSectorBytes},
                                        {"dram_load", {dram_reads, dram_writes}},
                                        {"l2_load", {l2_sectors}},
                                        {"tensor_load", {tensor_cycles}},
                                        {"issue_load", {instructions}},
                                        {"sm_activity", {sm_cycles}},
                                        {"warp_load", {warp_cycles}}};

// One GPU's samples, and the work that ran in them.
struct Sampled {
  std::vector<analysis::Sample> samples;
  std::vector<analysis::Occupant> occupants;
  std::map<LaunchKind, std::size_t> kinds;
  std::vector<double> times;       // of each kind's occupants
  std::vector<double> overlapped;  // of those, beside another kernel
  std::vector<analysis::Occupant> running;
  std::vector<store::Id> kernels;                             // of each occupant
  std::map<store::Id, std::pair<Counts, double>> capacities;  // within each kernel, and over what time

  bool is_near(const store::GpuWork& work) const {
    const auto next = std::ranges::upper_bound(samples, work.start - kMargin, {}, &analysis::Sample::end);
    return next != samples.end() && next->start < work.end + kMargin;
  }

  // In order of their starts.
  void add(const store::GpuWork& work) {
    const std::size_t kind = kinds.try_emplace(LaunchKind(work), kinds.size()).first->second;
    occupants.push_back({work.start, work.end, kind});
    kernels.push_back(work.kernel);
    times.resize(kinds.size());
    overlapped.resize(kinds.size());
    times[kind] += static_cast<double>(work.duration());
    if (work.kind != store::WorkKind::kernel) return;
    std::erase_if(running, [&](const analysis::Occupant& other) { return other.end <= work.start; });
    for (const analysis::Occupant& other : running) {
      for (const std::size_t each : {kind, other.kind})
        overlapped[each] += static_cast<double>(std::min(other.end, work.end) - work.start);
    }
    // No GPU runs more kernels at once.
    if (running.size() < 128) running.push_back(occupants.back());
  }

  void add(const store::Sample& capacity) {
    const store::Nanoseconds middle = std::midpoint(capacity.start, capacity.end);
    const auto next = std::ranges::upper_bound(occupants, middle, {}, &analysis::Occupant::start);
    if (next == occupants.begin() || next[-1].end <= middle) return;
    auto& [counts, time] = capacities[kernels[next - occupants.begin() - 1]];
    std::ranges::transform(counts, capacity.counts, counts.begin(), std::plus());
    time += static_cast<double>(capacity.duration());
  }

  // At the clocks that the kernel ran at, if they were seen.
  Counts peak_rates(store::Id kernel, const Counts& otherwise) const {
    if (!capacities.contains(kernel)) return otherwise;
    auto [counts, time] = capacities.at(kernel);
    for (double& count : counts) count /= time;
    return counts;
  }
};

std::map<Gpu, Sampled> gather(const store::Trace& trace) {
  std::map<Gpu, Sampled> gpus;
  const std::uint64_t stride = (trace.sample_count() / kMostSamples) + 1;
  std::uint64_t seen = 0;
  trace.each_sample([&](const store::Sample& sample) {
    if ((seen++ / kSamplesInStretch) % stride != 0) return;
    std::vector<analysis::Sample>& own = gpus[{sample.process, sample.device}].samples;
    if (own.empty() || own.back().end <= sample.start)
      own.push_back({sample.start, sample.end, sample.counts});
  });
  if (gpus.empty()) return gpus;
  using enum store::WorkKind;
  std::vector<store::GpuWork> near;
  trace.each_work({{kernel, copy, memset}}, [&](const store::GpuWork& work) {
    const auto gpu = gpus.find({work.process, work.device});
    if (gpu != gpus.end() && gpu->second.is_near(work)) near.push_back(work);
  });
  std::ranges::sort(near, {}, &store::GpuWork::start);
  for (const store::GpuWork& work : near) gpus.at({work.process, work.device}).add(work);
  trace.each_capacity([&](const store::Sample& capacity) {
    if (const auto gpu = gpus.find({capacity.process, capacity.device}); gpu != gpus.end())
      gpu->second.add(capacity);
  });
  return gpus;
}

double multiprocessors_of(const store::Report& report, const Gpu& gpu) {
  for (const auto& [id, device] : report.devices) {
    if (Gpu(device.process, device.ordinal) == gpu) return device.multiprocessors;
  }
  return 0;
}

// An unsampled unit could be the busiest.
std::optional<Verdict> judge_sampled(const std::vector<Figure>& figures, const Extent& extent) {
  const auto load = [&](const char* name) { return std::ranges::find(figures, name, &Figure::name)->value; };
  const std::array parts = {load("dram_load"), load("l2_load"), load("tensor_load"), load("issue_load")};
  const auto [dram, l2, tensor, issue] =
      std::apply([](auto... part) { return std::array{part.value_or(0)...}; }, parts);
  const Verdict verdict =
      judge({dram, l2, std::max(dram, l2), tensor, issue, std::max(tensor, issue)}, extent);
  if (verdict.bound == Bound::latency && std::ranges::count(parts, std::optional<double>()) > 0)
    return std::nullopt;
  return verdict;
}

}  // namespace

LaunchKind::LaunchKind(const store::GpuWork& work)
    : gpu(work.process, work.device),
      kernel(work.kernel),
      name(work.name),
      grid(work.grid),
      block(work.block),
      dynamic_shared(work.dynamic_shared),
      octave(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(work.duration())))) {}

std::vector<Figure> sampled_figures() {
  return mapped(kFormulas, [](const Formula& formula) {
    return Figure{formula.name, formula.bytes_each > 0 ? "byte/s" : "%"};
  });
}

SampledKinds::SampledKinds(const store::Trace& trace) : trace_(trace), peaks_(trace.peak_rates()) {
  for (const auto& [gpu, found] : gather(trace)) {
    if (!peaks_.contains(gpu)) continue;
    const auto attributed = analysis::attribute(found.samples, found.occupants, found.kinds.size());
    for (const auto& [kind, at] : found.kinds) {
      kinds_.emplace(kind, Known{attributed[at].rates, attributed[at].errors,
                                 found.peak_rates(kind.kernel, peaks_.at(gpu)), attributed[at].sampled_ns,
                                 found.overlapped[at] > kMostOverlappedShare * found.times[at]});
    }
  }
}

Reading SampledKinds::reading(const LaunchKind& kind, double mean_ns) const {
  Reading whole = reading_for_sum(kind, mean_ns);
  if (mean_ns >= kShortKernelNs) return whole;
  const store::Absence too_short{"too_short",
                                 "a kernel under 8 us cannot be told from its neighbours in the samples"};
  return {Verdict{Bound::too_short}, {}, peaks_.contains(kind.gpu) ? too_short : whole.why_blank};
}

Reading SampledKinds::reading_for_sum(const LaunchKind& kind, double mean_ns) const {
  const auto blank = [](const char* reason, const char* explanation) {
    return Reading{.why_blank = {reason, explanation}};
  };
  if (!trace_.settings.counters)
    return blank("no_counters", "the trace has no counters; kprof top samples them");
  if (!peaks_.contains(kind.gpu)) return blank("no_counters", "the GPU's counters were not sampled");
  const auto found = kinds_.find(kind);
  if (found == kinds_.end() ||
      found->second.sampled_ns < std::min(kLeastSampledLaunches * mean_ns, kEnoughSampledNs))
    return blank("not_sampled", "the bursts of samples missed it; run more steps");
  const Known& known = found->second;
  if (known.is_overlapped)
    return blank("overlapped", "it runs beside other kernels, and the counters see the whole GPU");

  Reading reading{.figures = sampled_figures()};
  for (std::size_t at = 0; at < kFormulas.size(); ++at) {
    const auto& [name, counters, bytes_each] = kFormulas[at];
    const double scale = bytes_each > 0 ? 1e9 * bytes_each : 100 / known.peaks[counters.front()];
    double value = 0;
    double error = 0;
    for (const Counter counter : counters) {
      value += scale * known.rates[counter];
      error += scale * known.errors[counter];
    }
    if (!std::isfinite(value)) continue;
    reading.figures[at].value = value;
    reading.figures[at].error = error;
  }
  const double blocks = static_cast<double>(kind.grid[0]) * kind.grid[1] * kind.grid[2];
  reading.verdict =
      judge_sampled(reading.figures, {mean_ns, blocks, multiprocessors_of(trace_.report, kind.gpu)});
  return reading;
}

}  // namespace kprof::query
