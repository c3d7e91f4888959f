#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "report/query/view.h"

namespace kprof::query {

// Which launches fold into one block: those of one kernel and shape, on one model of GPU, on one device or
// in the same NVTX ranges. Launches with different call stacks do only with per_shape.
enum class Summary { none, per_shape, per_kernel, per_gpu, per_nvtx };

struct Spread {
  double min = 0;
  double median = 0;
  double mean = 0;
  double max = 0;
};

// One metric over the launches of a fold.
struct FoldedValue {
  std::size_t present = 0;         // launches that have a value
  std::optional<Spread> numbers;   // absent if none has a number
  std::vector<std::string> texts;  // the distinct ones
  std::optional<store::Absence> absence;
  std::string note;
};

struct Fold {
  store::Launch first;
  std::vector<store::Id> launches;
  std::map<std::string, std::size_t> methods;       // how many launches were measured each way
  std::map<std::string, std::size_t> explanations;  // and how many were not, for each reason
  std::map<store::Id, FoldedValue> values;          // of the view's metrics that were planned on the device
};

// The launches of each fold, in the order of their first ones, with per_nvtx range by range.
std::vector<std::vector<store::Id>> group_launches(const View& view, Summary summary);

// Only one fold's values are in memory at a time.
void each_fold(const View& view, Summary summary, const std::function<void(const Fold&)>& visit);

}  // namespace kprof::query
