#include "model/evaluate/packing.h"

#include <algorithm>
#include <map>
#include <span>
#include <tuple>

#include "model/evaluate/signal_domains.h"

namespace kprof::evaluate {
namespace {

using Names = std::vector<std::string>;

std::optional<wire::CounterConfig> configure(const Target& target, const Names& counters) {
  return HostSession(target).configure(counters);
}

Names joined(Names first, const Names& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// CUPTI puts each signal into the first pass with room. A count of several signals is exact only if they
// share a pass, so those come first, single signals fill the gaps, and throughputs, which fit no one pass,
// come last. Within each kind, signals that only one domain can take precede those with a choice.
Names in_packing_order(const Target& target, const MetricIndex& index,
                       const std::set<std::string>& counters) {
  enum class Kind : std::uint8_t { several_signals, one_signal, throughput };
  const SignalDomains domains(target);
  std::multimap<std::tuple<Kind, bool, std::size_t>, std::string> ranked;
  for (const std::string& name : counters) {
    const std::optional<Names> signals = index.counted_signals(name);
    if (!signals) {
      ranked.insert({{Kind::throughput, false, 0}, name});
      continue;
    }
    const bool has_choice =
        std::ranges::any_of(*signals, [&](const std::string& signal) { return domains.has_several(signal); });
    ranked.insert(
        {{signals->size() > 1 ? Kind::several_signals : Kind::one_signal, has_choice, signals->size()},
         name});
  }
  Names names;
  for (auto& [rank, name] : ranked) names.push_back(std::move(name));
  return names;
}

using Group = Packing::Group;

// Making a config takes seconds for thousands of counters, even if it is refused, so this makes few large
// ones.
class Packer {
 public:
  Packer(const Target& target, const MetricIndex& index, Packing& result)
      : target_(target), index_(index), result_(result) {}

  void pack(const Names& counters) {
    if (auto config = configure(target_, counters))
      return result_.groups.push_back({counters, std::move(*config)});
    std::vector<Group> groups;
    for (const Names& batch : compatible_batches(counters)) sift(batch, groups);
    while (!groups.empty()) {
      Group growing = std::move(groups.front());
      const std::string own = sample_of(growing.counters);
      std::vector<Group> likely, left;
      for (Group& group : std::span(groups).subspan(1))
        (configure(target_, {own, sample_of(group.counters)}) ? likely : left).push_back(std::move(group));
      absorb(growing, likely, left);
      result_.groups.push_back(std::move(growing));
      groups = std::move(left);
    }
  }

 private:
  // A counter that speaks for the others. One with no signals, such as a peak, fits anywhere and says
  // nothing.
  const std::string& sample_of(const Names& counters) const {
    const auto found = std::ranges::find_if(
        counters, [&](const std::string& name) { return !index_.signals(name).required.empty(); });
    return found != counters.end() ? *found : counters.front();
  }

  // CUPTI's conflicts are between hardware units, such as PCIe and the SMs.
  std::vector<Names> compatible_batches(const Names& counters) const {
    std::map<std::string, Names> units;
    for (const std::string& name : counters) units[name.substr(0, name.find("__"))].push_back(name);
    std::vector<Names> batches, samples;
    for (const auto& [unit, names] : units) {
      const std::string& sample = sample_of(names);
      std::size_t batch = 0;
      while (batch < batches.size() && !configure(target_, joined(samples[batch], {sample}))) ++batch;
      batches.resize(std::max(batches.size(), batch + 1));
      samples.resize(batches.size());
      batches[batch] = joined(std::move(batches[batch]), names);
      samples[batch].push_back(sample);
    }
    return batches;
  }

  // Halves the batch until CUPTI takes each part, or refuses a single counter.
  void sift(const Names& batch, std::vector<Group>& groups) {
    if (auto config = configure(target_, batch)) return groups.push_back({batch, std::move(*config)});
    if (batch.size() == 1) return result_.refused.push_back(batch[0]);
    const auto middle = batch.begin() + (std::ssize(batch) / 2);
    sift({batch.begin(), middle}, groups);
    sift({middle, batch.end()}, groups);
  }

  // Adds all of the others at once, or else each half in turn. Those that do not fit go to `left`.
  void absorb(Group& growing, std::span<Group> others, std::vector<Group>& left) const {
    if (others.empty()) return;
    Names together = growing.counters;
    for (const Group& other : others) together = joined(std::move(together), other.counters);
    if (auto config = configure(target_, together)) {
      growing = {std::move(together), std::move(*config)};
    } else if (others.size() == 1) {
      left.push_back(std::move(others[0]));
    } else {
      absorb(growing, others.first(others.size() / 2), left);
      absorb(growing, others.subspan(others.size() / 2), left);
    }
  }

  const Target& target_;
  const MetricIndex& index_;
  Packing& result_;
};

}  // namespace

Packing pack(const Target& target, const MetricIndex& index, const std::set<std::string>& counters) {
  Packing result;
  if (!counters.empty()) Packer(target, index, result).pack(in_packing_order(target, index, counters));
  return result;
}

}  // namespace kprof::evaluate
