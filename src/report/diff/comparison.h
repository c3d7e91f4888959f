#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/names/kernel_filter.h"
#include "report/diff/match.h"

namespace kprof::diff {

struct MetricChange {
  std::string name;
  Change change;
  std::optional<double> work_percent;  // for a rate: the change of rate times duration
};

struct TextChange {
  std::string name;
  std::string before;
  std::string after;
};

struct Pair : Match {
  std::vector<MetricChange> metrics;  // those with a number on both sides
  std::vector<TextChange> texts;      // those that differ
  std::vector<std::string> causes;    // the metrics that best account for the difference, the best first

  const MetricChange* find(const std::string& metric) const;
};

// Two reports side by side. They must outlive it.
struct Comparison {
  // Keeps the kernels that `filter` selects under their old or new name. Throws UserError.
  Comparison(const Side& old_side, const Side& new_side, const std::vector<std::string>& asked_pairs,
             const names::KernelFilter& filter);

  // Null if neither report has it.
  const store::Metric* metric(const std::string& name) const;

  const Side& before;
  const Side& after;
  std::vector<Pair> pairs;  // the greatest change of total time first
  std::vector<const Group*> removed;
  std::vector<const Group*> added;
  std::optional<Change> total;  // of all those launches' times; absent if one of them has none
  std::vector<store::Message> messages;
};

}  // namespace kprof::diff
