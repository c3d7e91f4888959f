#pragma once

// How long a fold's launches take, and what bounds them.

#include "report/query/fold.h"

namespace kprof::query {

struct Cost {
  double total_ns = 0;
  double median_ns = 0;
};

struct Bottleneck {
  const char* name;  // Compute, DRAM, Caches or Latency
  double percent;    // of its peak, that the busiest unit reaches
};

// Each is absent if the view lacks the metrics.
std::optional<Cost> cost_of(const View& view, const Fold& fold);
std::optional<Bottleneck> bottleneck_of(const View& view, const Fold& fold);

// Keeps the items that take longest.
template <class Item>
class Longest {
 public:
  explicit Longest(std::size_t most) : most_(most) {}

  void add(double time, const Item& item) {
    if (items.size() == most_) {
      ++left_out;
      if (time <= items.begin()->first) return;
      items.erase(items.begin());
    }
    items.emplace(time, item);
  }

  std::multimap<double, Item> items;
  std::uint64_t left_out = 0;

 private:
  std::size_t most_;
};

}  // namespace kprof::query
