#include "model/evaluate/packing.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "catalog/table_folder.h"
#include "evaluate/recorded.h"
#include "model/evaluate/plan.h"
#include "model/evaluate/schedule.h"

namespace kprof::evaluate {
namespace {

using Names = std::vector<std::string>;

// The recorded H100 lacks the link to a Grace CPU and refuses its counters, though not their peaks.
bool is_refused(const std::string& name) { return name.starts_with("ctc__") && name.ends_with(".sum"); }

TEST(Packing, PlacesEveryCounterOnceInAsFewConfigsAsCanBe) {
  const auto device = test::first_recorded<wire::Device>("demo");
  const Target target{device.chip, device.counter_availability};
  const MetricIndex index(target);
  Names pool;
  for (const std::string base : {"ctc__rx_bytes", "ctc__tx_bytes", "dram__bytes", "pcie__read_bytes",
                                 "pcie__write_bytes", "smsp__inst_executed", "smsp__warps_launched"}) {
    pool.insert(pool.end(), {base + ".sum", base + ".avg.peak_sustained", base + ".sum.peak_sustained"});
  }
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  for (int round = 0; round < 12; ++round) {
    std::ranges::shuffle(pool, random);
    std::set<std::string> wanted(pool.begin(), pool.begin() + 3 + round);
    wanted.insert({"pcie__read_bytes.sum", "smsp__inst_executed.sum"});
    Names refused, taken, placed;
    for (const std::string& name : wanted) (is_refused(name) ? refused : taken).push_back(name);

    const Packing packing = pack(target, index, wanted);
    for (const Packing::Group& group : packing.groups) {
      placed.insert(placed.end(), group.counters.begin(), group.counters.end());
      EXPECT_EQ(HostSession(target).configure(group.counters).value().passes, group.config.passes);
    }
    EXPECT_THAT(placed, testing::UnorderedElementsAreArray(taken));
    EXPECT_THAT(packing.refused, testing::UnorderedElementsAreArray(refused));
    EXPECT_EQ(packing.groups.size(), 2U) << "PCIe and the SMs";
  }
}

// A pass with an SM counter costs every launch many times as much as one without.
TEST(Packing, KeepsSmCountersOutOfThePassesThatOnlyL2Needs) {
  const Target target{"GH100"};
  const MetricIndex index(target);
  const Names of_sms{"sm__inst_executed.sum", "sm__warps_active.avg.pct_of_peak_sustained_elapsed"};
  const Schedule packed =
      schedule(target, index, {of_sms[0], of_sms[1], "lts__throughput.avg.pct_of_peak_sustained_elapsed"});
  EXPECT_GT(packed.plan.configs.at(0).passes, 2U);
  for (const std::string& name : of_sms)
    EXPECT_EQ(packed.places.at(name).passes, std::set<std::size_t>{0}) << name;
}

// In the order of their names, these counters take 26 passes.
TEST(Packing, FitsTheFullSetInto25PassesAndKeepsEachL1CountInOne) {
  const Plan plan =
      Plan::for_device(test::built_in(), {.sets = {"full"}}, test::first_recorded<wire::Device>("demo"));
  EXPECT_LE(plan.passes(), 25U);
  // Each is the sum of hits and misses, whose shares vary from pass to pass.
  for (const std::string name : {"global_load_sectors", "global_store_sectors", "local_load_sectors",
                                 "local_store_sectors", "l1_hit_rate"}) {
    const auto metric = std::ranges::find(plan.layout().metrics, name, &catalog::MetricInfo::name);
    ASSERT_NE(metric, plan.layout().metrics.end()) << name;
    EXPECT_FALSE(metric->spans_passes) << name;
  }
}

}  // namespace
}  // namespace kprof::evaluate
