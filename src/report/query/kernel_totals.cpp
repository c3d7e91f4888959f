#include "report/query/kernel_totals.h"

#include <algorithm>
#include <ranges>

#include "common/base/text.h"
#include "common/wire/journal.h"
#include "report/query/operators.h"

namespace kprof::query {
namespace {

template <class Map>
const auto& heaviest(const Map& weights) {
  return *std::ranges::max_element(weights, {}, kValues);
}

std::vector<std::string> modules_in(const std::vector<store::Frame>& stack) {
  std::vector<std::string> classes;
  for (const store::Frame& frame : stack | std::views::reverse) {
    if (frame.function.starts_with(wire::kModulePrefix))
      classes.push_back(frame.function.substr(wire::kModulePrefix.size()));
  }
  return classes;
}

}  // namespace

std::optional<store::Frame> users_frame(std::vector<store::Frame> stack, const names::KernelName& kernel) {
  const auto is_interpreted = [](const store::Frame& frame) {
    return is_python(frame) || frame.function.starts_with("_PyEval_");
  };
  if (std::ranges::any_of(stack, is_interpreted)) std::erase_if(stack, std::not_fn(store::is_python));
  const auto found = std::ranges::find_if(stack, [&](const store::Frame& frame) {
    // The compiler gives the function that launches a kernel the kernel's name.
    return store::is_users_own(frame) && !frame.function.ends_with(kernel.demangled);
  });
  return found != stack.end() ? std::optional(*found) : std::nullopt;
}

void KernelTotals::add(store::Id id, std::uint64_t launches, double ns, const Reading& reading) {
  Kernel& kernel = named(id);
  kernel.instance_ns[id] += ns;
  kernel.figures.add(launches, ns, reading);
  const std::optional<Verdict>& verdict = reading.verdict;
  if (!verdict) return;
  kernel.bound_ns[verdict->bound] += ns;
  if (verdict->bound == Bound::too_short) short_launches_ += launches;
  if (!verdict->percent_of_roof) return;
  kernel.roofs[verdict->bound].ns += ns;
  kernel.roofs[verdict->bound].percent_ns += *verdict->percent_of_roof * ns;
}

void KernelTotals::add_origin(store::Id kernel, store::Origin origin, double ns) {
  if (origin.scope != 0 || origin.stack != 0) named(kernel).origin_ns[{origin.scope, origin.stack}] += ns;
}

void KernelTotals::find_line(const Kernel& kernel, RankedKernel& ranked) const {
  using Modules = std::vector<std::string>;
  using Place = std::tuple<std::string, std::string, Modules>;
  std::map<store::Id, std::pair<std::optional<store::Frame>, Modules>> stacks;
  std::map<Place, double> times;
  for (const auto& [origin, ns] : kernel.origin_ns) {
    const auto [scope, stack] = origin;
    if (!stacks.contains(stack)) {
      const std::vector<store::Frame> frames = view_.origins().stack(stack);
      stacks[stack] = {users_frame(frames, view_.report().kernels.at(ranked.kernel)), modules_in(frames)};
    }
    const auto& [line, modules] = stacks[stack];
    const Place place(line ? describe(*line) : "", operator_around(view_.origins(), scope), modules);
    if (place == Place()) continue;
    times[place] += ns;
    if (times[place] <= ranked.line_ns) continue;
    ranked.line = line;
    ranked.operator_name = std::get<1>(place);
    ranked.modules = modules;
    ranked.stack = stack;
    ranked.line_ns = times[place];
  }
}

RankedKernel KernelTotals::conclude(const Kernel& kernel) const {
  RankedKernel ranked{kernel.figures.conclude(figures_), heaviest(kernel.instance_ns).first};
  ranked.is_uneven = kernel.is_uneven;
  double judged_ns = 0;
  for (const auto& [bound, ns] : kernel.bound_ns) judged_ns += ns;
  if (!kernel.bound_ns.empty() && 2 * judged_ns >= ranked.total_ns) {
    ranked.verdict = {heaviest(kernel.bound_ns).first};
    if (const auto roof = kernel.roofs.find(ranked.verdict->bound);
        roof != kernel.roofs.end() && roof->second.ns > 0)
      ranked.verdict->percent_of_roof = roof->second.percent_ns / roof->second.ns;
  }
  find_line(kernel, ranked);
  return ranked;
}

void KernelTotals::finish(Ranking& ranking) const {
  for (const auto& [name, kernel] : kernels_) {
    const RankedKernel& ranked = ranking.kernels.emplace_back(conclude(kernel));
    ranking.launches += ranked.launches;
    ranking.kernel_ns += ranked.total_ns;
    if (kernel.bound_ns.contains(Bound::too_short)) ranking.short_ns += kernel.bound_ns.at(Bound::too_short);
  }
  ranking.short_launches = short_launches_;
  ranking.kernel_count = kernels_.size();
  std::ranges::stable_sort(ranking.kernels, std::greater(), &RankedKernel::total_ns);
}

}  // namespace kprof::query
