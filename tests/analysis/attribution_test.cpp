#include "model/analysis/attribution.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>

namespace kprof::analysis {
namespace {

constexpr std::int64_t kInterval = 5000;

std::int64_t between(std::int64_t low, std::int64_t high) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high));
}

// What counters would read if each kind counted steadily, and their clock ran `lag` behind.
std::vector<Sample> sample(const std::vector<Occupant>& occupants, const std::vector<sampled::Counts>& rates,
                           std::int64_t lag) {
  std::vector<Sample> samples;
  for (std::int64_t start = 0; start < occupants.back().end + kInterval; start += kInterval)
    samples.push_back({start, start + kInterval});
  for (const auto& [start, end, kind] : occupants) {
    for (std::int64_t at = (start + lag) / kInterval; at * kInterval < end + lag; ++at) {
      Sample& into = samples.at(at);
      const auto time =
          static_cast<double>(std::min(end + lag, into.end) - std::max(start + lag, into.start));
      for (std::size_t counter = 0; counter < into.counts.size(); ++counter)
        into.counts[counter] += time * rates[kind][counter];
    }
  }
  return samples;
}

RC_GTEST_PROP(Attribution, FindsEachKindsRatesWhateverTheLag, ()) {
  std::vector<sampled::Counts> rates(between(1, 6));
  for (sampled::Counts& own : rates) {
    for (double& rate : own) rate = static_cast<double>(between(0, 1000));
  }
  std::vector<Occupant> occupants;
  std::int64_t now = kInterval;
  for (std::size_t count = 0; count < 20 * rates.size(); ++count) {
    const std::int64_t start = now + between(0, 4000);
    now = start + between(8000, 30000);
    occupants.push_back({start, now, count % rates.size()});
  }
  const auto found = attribute(sample(occupants, rates, 250 * between(-8, 9)), occupants, rates.size());
  for (std::size_t kind = 0; kind < rates.size(); ++kind) {
    for (std::size_t counter = 0; counter < rates[kind].size(); ++counter)
      RC_ASSERT(std::abs(found[kind].rates[counter] - rates[kind][counter]) < 0.01);
  }
}

TEST(Attribution, LeavesOutWhatWasNotSampled) {
  const std::vector<Occupant> occupants = {{5000, 25000, 0}, {900'000, 950'000, 1}};
  std::vector<Sample> samples = sample({occupants.front()}, {{2, 2, 2, 2, 2, 2, 2}}, 0);
  for (Sample& each : samples) each.counts[sampled::tensor_cycles] = NAN;
  const auto found = attribute(samples, occupants, 2);
  EXPECT_EQ(found[0].sampled_ns, 20000);
  EXPECT_DOUBLE_EQ(found[0].rates[sampled::dram_reads], 2);
  EXPECT_TRUE(std::isnan(found[0].rates[sampled::tensor_cycles]));
  EXPECT_EQ(found[1].sampled_ns, 0);
}

TEST(Attribution, TheErrorGrowsWithHowMuchLaunchesDiffer) {
  const std::vector<Occupant> apart = {{5000, 25000, 0}, {50000, 70000, 1}};
  const std::vector<Occupant> alike = {apart[0], {50000, 70000, 0}};
  const auto found = attribute(sample(apart, {{1}, {3}}, 0), alike, 1);
  EXPECT_DOUBLE_EQ(found[0].rates[0], 2);
  EXPECT_DOUBLE_EQ(found[0].errors[0], std::sqrt(0.5));
  EXPECT_EQ(attribute(sample(alike, {{2}}, 0), alike, 1)[0].errors[0], 0);
}

}  // namespace
}  // namespace kprof::analysis
