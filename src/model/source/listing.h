#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/source/options.h"
#include "report/store/report.h"
#include "report/store/source.h"

namespace kprof::source {

// Below this many samples, a share of 10% is uncertain by more than a tenth of itself.
inline constexpr std::uint64_t kFewSamples = 1000;

void add(store::Activity& sum, const store::Activity& more);
// Over all reasons.
store::Samples samples_of(const store::Activity& activity);
// The stall that it causes most; empty if it causes none.
std::string main_stall(const store::Activity& activity);
// False for the two states in which a warp could issue.
bool is_stall(const std::string& reason);

// The code that some launches ran, with their activity added up.
struct Listing {
  struct Instruction : store::Instruction {
    store::Activity activity;
  };
  struct Line {
    store::Id file = 0;
    std::uint32_t number = 0;
    store::Activity activity;
    std::vector<std::size_t> instructions;
  };

  Listing(const store::Report& report, std::span<const store::Id> launches);

  bool has_counts() const { return total.executions.warps > 0; }
  bool has_samples() const { return !total.stalls.empty(); }
  bool has_lines() const { return !lines.empty() && lines.back().file != 0; }

  std::vector<Instruction> instructions;  // every one of each function that ran, in order
  std::vector<Line> lines;  // by file and number; those instructions that have no line come first, as file 0
  store::Activity total;
};

// The indexes of the `count` busiest, then of those with the most excess sectors, bank conflicts and
// divergent branches.
std::vector<std::size_t> hottest(const std::vector<const store::Activity*>& activities, std::size_t count);

template <class Item>
std::vector<std::size_t> hottest(const std::vector<Item>& items, std::size_t count) {
  std::vector<const store::Activity*> activities;
  activities.reserve(items.size());
  for (const Item& item : items) activities.push_back(&item.activity);
  return hottest(activities, count);
}

}  // namespace kprof::source
