#include "model/source/listing.h"

#include <algorithm>
#include <numeric>

namespace kprof::source {

using store::Activity;
using store::Executions;

void add(Activity& sum, const Activity& more) {
  for (const auto count :
       {&Executions::warps, &Executions::threads, &Executions::divergent_branches, &Executions::sectors,
        &Executions::excess_sectors, &Executions::wavefronts, &Executions::bank_conflicts}) {
    sum.executions.*count += more.executions.*count;
  }
  for (const auto& [reason, samples] : more.stalls) {
    store::Samples& own = sum.stalls[reason];
    own.waiting += samples.waiting;
    own.caused += samples.caused;
  }
}

store::Samples samples_of(const Activity& activity) {
  store::Samples sum;
  for (const auto& [reason, samples] : activity.stalls) {
    sum.waiting += samples.waiting;
    sum.caused += samples.caused;
  }
  return sum;
}

bool is_stall(const std::string& reason) { return reason != "selected" && reason != "not_selected"; }

std::string main_stall(const Activity& activity) {
  std::string main;
  std::uint64_t most = 0;
  for (const auto& [reason, samples] : activity.stalls) {
    if (!is_stall(reason) || samples.caused <= most) continue;
    main = reason;
    most = samples.caused;
  }
  return main;
}

Listing::Listing(const store::Report& report, std::span<const store::Id> launches) {
  std::map<store::Id, std::map<std::uint32_t, Activity>> functions;
  for (const store::Id launch : launches) {
    report.each_activity(launch, [&](store::Id function, std::uint32_t offset, const Activity& activity) {
      add(functions[function][offset], activity);
    });
  }
  std::map<std::pair<store::Id, std::uint32_t>, Line> by_place;
  for (auto& [function, activities] : functions) {
    for (store::Instruction& stored : report.instructions(function)) {
      Activity activity = std::move(activities[stored.offset]);
      Line& line =
          by_place.try_emplace({stored.file, stored.line}, Line{stored.file, stored.line}).first->second;
      line.instructions.push_back(instructions.size());
      add(line.activity, activity);
      add(total, activity);
      instructions.push_back({std::move(stored), std::move(activity)});
    }
  }
  for (auto& [place, line] : by_place) lines.push_back(std::move(line));
}

std::vector<std::size_t> hottest(const std::vector<const Activity*>& activities, std::size_t count) {
  using Heat = std::pair<std::uint64_t, std::uint64_t>;
  std::vector<Heat> heat;
  heat.reserve(activities.size());
  for (const Activity* activity : activities) {
    heat.emplace_back(samples_of(*activity).caused, activity->executions.warps);
  }
  std::vector<std::size_t> order(activities.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t index) { return heat[index] == Heat{}; });
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t index) { return heat[index]; });

  std::vector chosen(order.begin(),
                     order.begin() + static_cast<std::ptrdiff_t>(std::min(count, order.size())));
  for (const auto waste :
       {&Executions::excess_sectors, &Executions::bank_conflicts, &Executions::divergent_branches}) {
    const auto amount = [&](std::size_t index) { return activities[index]->executions.*waste; };
    const auto worst = std::ranges::max_element(order, {}, amount);
    if (worst != order.end() && amount(*worst) > 0 && std::ranges::count(chosen, *worst) == 0) {
      chosen.push_back(*worst);
    }
  }
  return chosen;
}

}  // namespace kprof::source
