#include "report/query/ranking.h"

#include <algorithm>

#include "common/base/suggest.h"
#include "common/base/text.h"
#include "report/query/kernel_totals.h"
#include "report/query/sampled_kinds.h"

namespace kprof::query {
namespace {

void require_known(const std::string& asked, std::vector<std::string> metrics, bool lists_all) {
  metrics.insert(metrics.begin(), {"time", "launches", "duration"});
  if (std::ranges::count(metrics, lower_case(asked), lower_case) > 0) return;
  const std::vector<std::string> near = lists_all ? metrics : closest(asked, metrics);
  throw UserError(
      "--sort cannot be '" + asked + "'",
      (lists_all ? "Choose one of: " : "Give time, launches, duration or a metric of the report. Closest: ") +
          (near.empty() ? "none" : joined(near, ", ")) + ".");
}

void sort_by(const std::string& name, std::vector<RankedKernel>& kernels) {
  std::ranges::stable_sort(kernels, std::greater(), [&](const RankedKernel& kernel) -> std::optional<double> {
    const auto launches = static_cast<double>(kernel.launches);
    if (name == "time") return kernel.total_ns;
    return name == "launches"   ? launches
           : name == "duration" ? kernel.total_ns / launches
                                : kernel.figure(name)->value;
  });
}

}  // namespace

std::string shortened(const std::string& text, std::size_t bytes) {
  return text.size() > bytes ? std::string(utf8_prefix(valid_utf8(text), bytes - 3)) + "..." : text;
}

void require_sampled_order(const Order& order) {
  require_known(order.metric, mapped(sampled_figures(), &Figure::name), true);
}

Ranking rank_kernels(const View& view) {
  if (view.has_profile()) {
    require_known(view.order().metric,
                  mapped(view.report().metrics, [](auto& entry) { return entry.second.name; }), false);
  } else {
    require_sampled_order(view.order());
  }
  Ranking ranking = view.has_profile() ? rank_profile(view) : rank_trace(view);
  ranking.actions = choose_actions(view, ranking);
  sort_by(lower_case(view.order().metric), ranking.kernels);
  if (ranking.kernels.size() > view.order().count) ranking.kernels.resize(view.order().count);
  return ranking;
}

}  // namespace kprof::query
