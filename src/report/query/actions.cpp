// The things most worth doing. Each names the time that it is about, which is not what it would save.

#include <algorithm>
#include <set>

#include "common/base/text.h"
#include "common/base/units.h"
#include "common/names/library_kernels.h"
#include "report/query/advice.h"
#include "report/query/kernel_totals.h"

namespace kprof::query {
namespace {

constexpr std::size_t kActions = 3;
constexpr double kLeastShare = 0.02;
constexpr std::uint64_t kLeastShortLaunches = 10;
constexpr std::size_t kLongestName = 60;
// As in the rule at-the-roof. Below it, the same work may well run faster.
constexpr double kAtRoofPercent = 80;

struct Words {
  const char* finding;
  const char* advice;
};

bool is_at_roof(const Verdict& verdict) { return verdict.percent_of_roof.value_or(0) >= kAtRoofPercent; }

Words words_for(const Verdict& verdict, bool is_sampled) {
  switch (verdict.bound) {
    case Bound::dram:
      return {"is bound by DRAM",
              "Move fewer bytes: a narrower type, a larger batch for the same weights, or fusing it with a "
              "neighbour."};
    case Bound::l2:
      return {"is bound by L2",
              "Reuse data in shared memory or registers, and check that its accesses are coalesced."};
    case Bound::l1:
      return {"is bound by L1 and shared memory",
              "Look for uncoalesced accesses and bank conflicts, and use wider loads."};
    case Bound::tensor_cores:
      return {"is bound by the tensor cores",
              is_at_roof(verdict)
                  ? "Only a narrower type or fewer operations will help much."
                  : "They are idle part of the time: tune its tiles and stages, or use a narrower type."};
    case Bound::issue:
      return {"is bound by instruction issue",
              "Run fewer instructions: vector loads, simpler indexing, or cheaper functions."};
    case Bound::compute:
      return {"is bound by one of the SM's pipes",
              "--section pipes names it. Give it less to do, or a cheaper type."};
    case Bound::small_grid:
      return {"has too few blocks to fill the GPU",
              "Split its work among more blocks, or batch several launches into one."};
    case Bound::latency:
    case Bound::too_short:
      break;
  }
  if (is_sampled)
    return {"stays under 60% of every sampled roof",
            "It waits, or a unit that is not sampled is busy. A replay says which."};
  return {"stays under 60% of every roof", "Its warps wait. --set full says for what, and on which line."};
}

// PyTorch's names are the surer sign.
bool uses_xla(const store::Report& report) {
  using enum names::Author;
  std::set<names::Author> authors;
  for (const auto& [id, kernel] : report.kernels) authors.insert(names::author_of(kernel));
  return authors.contains(xla) && !authors.contains(pytorch) && !authors.contains(inductor);
}

// What the caller of a kernel that it cannot edit can change.
std::string advice_to_caller(const Verdict& verdict, const char* to_writer, names::Author author,
                             bool is_in_xla) {
  const Bound bound = verdict.bound;
  if (bound == Bound::dram || (bound == Bound::tensor_cores && is_at_roof(verdict))) return to_writer;
  const bool is_generated = author == names::Author::inductor || author == names::Author::xla;
  const std::string whose = is_generated ? "A compiler wrote it: " : "It is a library's: ";
  if (bound == Bound::small_grid) return whose + "give it a larger batch, or join several calls into one.";
  if (bound == Bound::tensor_cores)
    return whose + "try a larger batch, sizes that are multiples of 64, or a narrower type.";
  return whose + "try another type, layout or batch size" +
         (is_generated || is_in_xla ? "." : ", or let a compiler such as torch.compile replace it.");
}

void add_waits(const GpuTime& time, const statistics::IdleTime& idle, std::vector<Action>& actions) {
  const std::string cure =
      time.in_graph_calls > 0
          ? "Launch the next graph before waiting for the last, and put more of the step into it."
          : "Launch the step as a CUDA graph, fuse kernels, or give each more work.";
  actions.push_back({"launch_bound", time.unlaunched, "The GPU waits for the host to launch the next kernel",
                     cure + " Tracing adds to this wait."});
  actions.push_back(
      {"gpu_idle", time.pauses, "The GPU pauses for 1 ms or more at a time",
       !idle.causes.empty()
           ? advice_for(idle)
           : "Overlap the host's work, such as loading data, with the GPU's. --sample says where it is."});
  actions.push_back({"copies", time.copies, "Copies and memsets run with no kernel beside them",
                     "Keep data on the GPU, or copy from pinned memory on a stream of its own."});
}

// A rule knows more than the bound does. By the kernels' short names, the rule that saves most.
std::map<std::string_view, Action> actions_of_rules(const View& view) {
  std::map<std::string_view, Action> actions;
  if (!view.has_profile()) return actions;
  const AdviceView advice(view);
  for (const RankedFinding& finding : advice.ranked()) {
    const store::Rule& rule = advice.rule(finding.total);
    if (!finding.total.worth_fixing()) continue;
    actions.try_emplace(view.report().kernels.at(finding.kernel).short_name,
                        Action{rule.name, finding.total.launch_ns, ": " + rule.title, finding.total.change});
  }
  return actions;
}

}  // namespace

std::vector<Action> choose_actions(const View& view, const Ranking& whole) {
  std::vector<Action> actions;
  const bool is_in_xla = uses_xla(view.report());
  const std::string how_to_fuse = is_in_xla ? "by hand or by putting separate calls under one jax.jit"
                                            : "by hand or with a compiler such as torch.compile";
  if (whole.gpu_time) add_waits(*whole.gpu_time, whole.idle, actions);
  if (const Chains& chains = whole.chains;
      chains.launches >= kLeastShortLaunches && chains.ns >= whole.short_ns / 2) {
    actions.push_back(
        {"fusion", chains.ns,
         std::to_string(chains.launches) + " launches form chains of short or memory-bound kernels",
         "Fuse those that work on the same data, " + how_to_fuse + ".", chains.saved_ns});
  } else if (whole.short_launches >= kLeastShortLaunches) {
    actions.push_back(
        {"too_short", whole.short_ns,
         format_count(whole.short_launches, "launch is", "launches are") + " too short to fill the GPU",
         "Fuse them, " + how_to_fuse + ", or give each more work."});
  }
  const std::map<std::string_view, Action> by_rule = actions_of_rules(view);
  for (const RankedKernel& kernel : whole.kernels) {
    const std::string& name = view.report().kernels.at(kernel.kernel).short_name;
    if (const auto rule = by_rule.find(name);
        rule != by_rule.end() && 2 * rule->second.share_ns >= kernel.total_ns) {
      actions.push_back({rule->second.code, std::min(rule->second.share_ns, kernel.total_ns),
                         shortened(name, kLongestName) + rule->second.text, rule->second.advice, std::nullopt,
                         kernel.kernel});
    } else if (kernel.verdict && kernel.verdict->bound != Bound::too_short) {
      const auto [finding, advice] = words_for(*kernel.verdict, whole.is_sampled);
      const names::Author author = names::author_of(view.report().kernels.at(kernel.kernel));
      actions.push_back(
          {code_of(kernel.verdict->bound), kernel.total_ns, shortened(name, kLongestName) + " " + finding,
           author == names::Author::user ? advice
                                         : advice_to_caller(*kernel.verdict, advice, author, is_in_xla),
           std::nullopt, kernel.kernel});
    }
  }
  const double whole_ns = whole.gpu_time ? whole.gpu_time->total() : whole.kernel_ns;
  std::erase_if(actions, [&](const Action& action) { return action.share_ns <= kLeastShare * whole_ns; });
  std::ranges::stable_sort(actions, std::greater(), &Action::share_ns);
  actions.resize(std::min(actions.size(), kActions));
  return actions;
}

}  // namespace kprof::query
