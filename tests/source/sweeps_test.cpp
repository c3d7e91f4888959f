#include "model/source/sweeps.h"

#include <gtest/gtest.h>

namespace kprof::source {
namespace {

// `jumps` gives each branch's target, and `sectors` each access's count. Those before 10 are loads.
std::size_t sweeps_in(const std::map<std::size_t, std::size_t>& jumps,
                      const std::map<std::size_t, std::uint64_t>& sectors) {
  std::vector<Operation> code(20);
  for (const auto& [from, to] : jumps) code[from].target = to;
  for (Operation& operation : std::span(code).first(10)) operation.loads_global = true;
  Activities activities;
  for (const auto& [index, count] : sectors) activities[index].executions.sectors = count;
  return count_sweeps(code, activities);
}

TEST(Sweeps, CodeWithoutALoopOrWithoutTrafficHasNone) {
  EXPECT_EQ(sweeps_in({{1, 5}}, {{2, 800}, {6, 800}}), 0U);
  EXPECT_EQ(sweeps_in({{3, 1}, {7, 5}}, {}), 0U);
}

TEST(Sweeps, LoopsInARowCountEvenWithinAnOuterOne) {
  EXPECT_EQ(sweeps_in({{3, 1}, {7, 4}}, {{2, 800}, {4, 800}}), 2U);
  EXPECT_EQ(sweeps_in({{3, 1}, {7, 4}, {9, 0}}, {{2, 800}, {4, 800}}), 2U);
}

TEST(Sweeps, ALoopOfStoresIsNone) { EXPECT_EQ(sweeps_in({{3, 1}, {13, 11}}, {{2, 800}, {12, 800}}), 1U); }

TEST(Sweeps, NestedLoopsAreOne) { EXPECT_EQ(sweeps_in({{3, 1}, {7, 0}}, {{2, 800}, {5, 800}}), 1U); }

TEST(Sweeps, ALoopForTheLastFewElementsIsNone) {
  EXPECT_EQ(sweeps_in({{3, 1}, {7, 5}}, {{2, 701}, {6, 99}}), 1U);
  EXPECT_EQ(sweeps_in({{3, 1}, {7, 5}}, {{2, 700}, {6, 100}}), 2U);
}

}  // namespace
}  // namespace kprof::source
