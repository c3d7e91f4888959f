#pragma once

// Which kernels cost most, what bounds each, and where they are launched. docs/top.md gives the meaning.

#include "report/query/figure.h"
#include "report/query/fusion.h"
#include "report/query/view.h"
#include "report/statistics/idle_causes.h"

namespace kprof::query {

// The kernels of one short name, all their shapes summed.
struct RankedKernel : LaunchTotals {
  store::Id kernel = 0;            // the one of them that takes longest
  std::optional<Verdict> verdict;  // the one that holds for most of its time
  bool is_uneven = false;          // launches that differ widely from the measured ones were only timed

  // Of the launches, those with one line, operator and module that take most time.
  std::optional<store::Frame> line;
  std::string operator_name;
  std::vector<std::string> modules;  // the classes of PyTorch's that are being called, outermost first
  store::Id stack = 0;
  double line_ns = 0;
};

// The kernels that were launched within the NVTX ranges of one name, or by one operator.
struct RankedGroup : LaunchTotals {
  std::string name;
};

// What the GPUs did in the ranked part of a trace.
struct GpuTime {
  double kernels = 0;
  double copies = 0;          // with no kernel beside them
  double pauses = 0;          // of a millisecond or more
  double unlaunched = 0;      // shorter ones, before work that the host had not yet launched
  double in_graph_calls = 0;  // waits of any length while the host launched the graph, which tracing slows
  double queued = 0;          // the rest
  store::Nanoseconds from = 0;
  store::Nanoseconds to = 0;
  double step = 0;            // of the first process
  std::size_t processes = 0;  // each counts alone, even where they share a GPU

  double total() const { return kernels + copies + pauses + unlaunched + in_graph_calls + queued; }
};

struct Action {
  std::string code;
  double share_ns = 0;  // the time that it is about
  std::string text;
  std::string advice;
  std::optional<double> saved_ns;  // at most, where that is known
  store::Id kernel = 0;            // if it is about one
};

struct Ranking {
  std::vector<RankedKernel> kernels;  // the first of them, in the order that was asked for
  std::size_t kernel_count = 0;       // these three of all
  std::uint64_t launches = 0;
  double kernel_ns = 0;
  double short_ns = 0;  // of that, in launches that are too short to fill the GPU
  std::uint64_t short_launches = 0;
  Chains chains;

  bool has_loop = false;
  std::uint64_t steps = 0;  // of the first process; 0 if unknown
  std::uint64_t set_up_launches = 0;
  double set_up_ns = 0;
  double tuning_ns = 0;  // of that
  std::uint64_t untimed_launches = 0;

  // Only of a trace. The lists have the first of them, the longest first.
  std::optional<LaunchTotals> all;
  std::vector<RankedGroup> ranges;
  std::vector<RankedGroup> operators;

  bool is_sampled = false;
  std::optional<GpuTime> gpu_time;
  statistics::IdleTime idle;    // of the same part
  std::vector<Action> actions;  // at most three, the greatest share first
  std::string command;          // that measures the costliest kernels in full; only for a trace
};

// With "..." for what follows the first so many bytes.
std::string shortened(const std::string& text, std::size_t bytes);

// Throws UserError unless a trace can be sorted so, which spares the user a run.
void require_sampled_order(const Order& order);

// Throws UserError if the view sorts by a metric that the report lacks.
Ranking rank_kernels(const View& view);

}  // namespace kprof::query
