// Plan::read on counter images that an H100 SXM recorded.

#include <gtest/gtest.h>

#include <cmath>
#include <future>

#include "catalog/table_folder.h"
#include "evaluate/recorded.h"
#include "model/evaluate/metric_index.h"
#include "model/evaluate/plan.h"

namespace kprof::evaluate {
namespace {

using test::first_recorded;

class RealImage : public testing::Test {
 protected:
  Plan plan_of(const std::vector<std::string>& metrics) const {
    return Plan::for_device(test::built_in(), {.metrics = metrics}, device);
  }

  analysis::Value value(const std::string& metric) const {
    const Plan plan = plan_of({metric});
    const auto values = plan.values(device, {}, {.readings = {plan.read(counters).at(0)}});
    return values.at(plan.layout().sections.at(0).rows.at(0).metric);
  }

  double number(const std::string& metric) const { return std::get<double>(value(metric)); }

  wire::Device device = first_recorded<wire::Device>("demo");
  wire::Counters counters = first_recorded<wire::Counters>("demo");
};

TEST_F(RealImage, PeaksAreThoseOfTheHardware) {
  const std::map<std::string, double> per_sm_and_cycle{
      {"fp64_peak", 2 * 64},      {"fp32_peak", 2 * 128},     {"fp16_peak", 2 * 256},
      {"tensor_fp64_peak", 256},  {"tensor_tf32_peak", 2048}, {"tensor_fp16_peak", 4096},
      {"tensor_bf16_peak", 4096}, {"tensor_fp8_peak", 8192},  {"tensor_int8_peak", 8192},
      {"l1_peak_bandwidth", 128}};
  const double sm_cycles_per_second = 132 * number("sm_frequency");
  for (const auto& [metric, rate] : per_sm_and_cycle)
    EXPECT_NEAR(number(metric) / sm_cycles_per_second, rate, rate / 100) << metric;
  EXPECT_NEAR(number("dram_peak_bandwidth") / number("dram_frequency"), 2 * 5120.0 / 8, 1)
      << "twice a cycle over 5120 wires";
}

TEST_F(RealImage, ACounterThatWasNotCollectedIsAbsent) {
  EXPECT_TRUE(std::holds_alternative<analysis::Absent>(value("divergent_branches")));
}

TEST_F(RealImage, AThroughputIsItsLargestPartWhetherOrNotUnitsAreSummed) {
  const Target target{device.chip, device.counter_availability};
  const MetricIndex index(target);
  for (const wire::Counters& recorded : {counters, first_recorded<wire::Counters>("twins")}) {
    HostSession session(target);
    for (const std::string unit : {"sm__", "lts__", "gpu__compute_memory_", "gpu__dram_"}) {
      const std::string name = unit + "throughput.avg.pct_of_peak_sustained_elapsed";
      const std::vector<Readings> wholes = plan_of({name}).read(recorded);
      for (std::size_t range = 0; range < recorded.launches.size(); ++range) {
        double largest = 0;
        for (const double part : session.evaluate(recorded.image, range, index.breakdown(name))) {
          ASSERT_FALSE(std::isnan(part)) << name;
          largest = std::max(largest, part);
        }
        EXPECT_DOUBLE_EQ(wholes.at(range).values.at(0), largest) << name;
      }
    }
  }
}

TEST_F(RealImage, AThroughputThatLacksAPartIsAbsent) {
  const std::string name = "SM_A.TriageCompute.l1tex__throughput.avg.pct_of_peak_sustained_elapsed";
  ASSERT_FALSE(std::isnan(HostSession({device.chip}).evaluate(counters.image, 0, {name}).at(0)))
      << "Perfworks makes a value of the parts that it has";
  EXPECT_TRUE(std::holds_alternative<analysis::Absent>(value(name)));
}

TEST_F(RealImage, SumsGiveTheAverageButNoMaximum) {
  device = first_recorded<wire::Device>("twins");
  counters = first_recorded<wire::Counters>("twins");
  EXPECT_DOUBLE_EQ(number("smsp__inst_executed.avg") * 4 * 132, number("smsp__inst_executed.sum"));
  for (const char* name : {"smsp__inst_executed.max", "sm__throughput.max.pct_of_peak_sustained_elapsed"})
    EXPECT_TRUE(std::holds_alternative<analysis::Absent>(value(name))) << name;
}

TEST_F(RealImage, ReadsTheSameWhateverWasReadBefore) {
  const std::vector<std::string> metrics{"compute_throughput", "memory_throughput", "achieved_occupancy"};
  for (const char* earlier : {"known", "products", "twins"}) {
    const Plan plan = plan_of(metrics);
    plan.read(first_recorded<wire::Counters>(earlier));
    EXPECT_EQ(plan.read(counters).at(0).values, plan_of(metrics).read(counters).at(0).values) << earlier;
  }
}

TEST_F(RealImage, NeedsOneRangeForEachLaunch) {
  counters.launches.push_back(99);
  EXPECT_THROW(plan_of({"duration"}).read(counters), Fault);
}

TEST_F(RealImage, ReadsTheSameOnManyThreads) {
  const Plan plan = plan_of({"duration", "compute_throughput", "achieved_occupancy"});
  const std::vector<double> expected = plan.read(counters).back().values;
  const auto agrees = [&] {
    for (int repeat = 0; repeat < 30; ++repeat) {
      if (plan.read(counters).back().values != expected) return false;
    }
    return true;
  };
  std::array others{std::async(std::launch::async, agrees), std::async(std::launch::async, agrees)};
  EXPECT_TRUE(agrees());
  for (auto& other : others) EXPECT_TRUE(other.get());
}

}  // namespace
}  // namespace kprof::evaluate
