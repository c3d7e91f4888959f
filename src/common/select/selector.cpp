#include "common/select/selector.h"

#include <algorithm>

namespace kprof {

Selector::Selector(wire::Settings settings, Ask ask)
    : settings_(std::move(settings)), ask_(std::move(ask)), on_(settings_.profile_from_start) {}

Selector::Choice Selector::next(const Candidate& candidate) {
  ++totals_.launches_seen;
  if (!on_) return {};
  if (++totals_.launches_while_on <= settings_.skip_before_match) return {};
  if (candidate.is_in_ranges && !candidate.is_in_ranges()) {
    ++totals_.launches_outside_ranges;
    return {};
  }
  const auto [id, matches] = look_up(candidate.name);
  const auto is_match = [this](const std::string& name) { return look_up(name).matches; };
  if (!matches && std::ranges::none_of(candidate.other_names, is_match)) return {};
  const bool on_device =
      settings_.devices.empty() || std::ranges::count(settings_.devices, candidate.device) > 0;
  if (!on_device || (candidate.is_wanted && !is_exhausted() && !candidate.is_wanted(id))) {
    ++totals_.launches_unwanted;
    return {};
  }
  ++totals_.launches_matched;
  if (settings_.per_launch_config) return next_of_config(id, candidate);
  if (totals_.launches_matched <= settings_.launch_skip || is_exhausted()) return {};
  return {id, selected_++};
}

Selector::Known Selector::look_up(const std::string& name) {
  if (const auto known = kernels_.find(name); known != kernels_.end()) return known->second;
  const auto id = static_cast<std::uint32_t>(kernels_.size());
  return kernels_[name] = {id, ask_({id, name})};
}

Selector::Choice Selector::next_of_config(std::uint32_t kernel, const Candidate& candidate) {
  const auto [entry, added] = configs_.try_emplace(
      {candidate.process, kernel, candidate.device, candidate.shape}, Config{totals_.tallies.size()});
  if (added) totals_.tallies.push_back({kernel, candidate.device, candidate.shape});
  Config& config = entry->second;
  const std::uint64_t earlier = config.launches++;
  const bool is_due =
      earlier >= settings_.launch_skip && earlier - settings_.launch_skip < settings_.launch_count;
  const bool is_selected = is_due || (candidate.is_new_kind && candidate.is_new_kind(config.tally));
  return {kernel, is_selected ? std::optional(selected_++) : std::nullopt, config.tally};
}

void Selector::start() {
  on_ = true;
  totals_.profiler_started = true;
}

}  // namespace kprof
