#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>

#include "analysis/h100.h"
#include "model/analysis/launch_values.h"

namespace kprof::analysis {
namespace {

using test::h100;
using test::launch_of;

Value value(const std::string& name, const wire::Launch& launch, const wire::Device& device = h100()) {
  return launch_values().at(name).read({device, launch});
}

Value limiter_of(const wire::Launch& launch) { return value("kprof__occupancy_limiter", launch); }

int round_up(int number, int step) { return (number + step - 1) / step * step; }

RC_GTEST_PROP(Occupancy, FollowsFromTheSizesOfAnSm, ()) {
  const int threads = *rc::gen::resize(100, rc::gen::inRange(1, 1025));
  const int registers = *rc::gen::resize(100, rc::gen::inRange(1, 256));
  const int shared = *rc::gen::inRange(0, 227 * 1024 + 1);
  const int warps = round_up(threads, 32) / 32;
  const int by_registers = 4 * (16384 / round_up(32 * registers, 256)) / warps;
  const int by_shared = 228 * 1024 / round_up(shared + 1024, 128);
  const Occupancy result = occupancy(h100(), launch_of(threads, registers, shared)).value();
  RC_ASSERT(result.limit_registers == by_registers);
  RC_ASSERT(result.limit_shared_memory == by_shared);
  RC_ASSERT(result.blocks == std::min({32, 64 / warps, by_registers, by_shared}));
}

TEST(Occupancy, NamesItsLimiter) {
  EXPECT_EQ(limiter_of(launch_of(256, 32)), Value("none"));
  EXPECT_EQ(limiter_of(launch_of(32, 32)), Value("blocks"));
  EXPECT_EQ(limiter_of(launch_of(256, 64)), Value("registers"));
  EXPECT_EQ(limiter_of(launch_of(256, 32, 100000)), Value("shared memory"));
  EXPECT_EQ(limiter_of(launch_of(768, 16)), Value("warps"));
  EXPECT_EQ(limiter_of(launch_of(256, 128, 100000)), Value("registers, shared memory"));
}

TEST(Occupancy, HonoursTheCarveOut) {
  wire::Launch launch = launch_of(128, 16, 7 * 1024);
  launch.shared_carveout = 10;  // 22.8 KiB, which the hardware rounds up to 32
  EXPECT_EQ(occupancy(h100(), launch)->blocks, 4);
}

TEST(Occupancy, FollowsTheDriverWhereItKnowsBetter) {
  wire::Launch launch = launch_of(128, 32);
  launch.driver_blocks_per_sm = 4;
  EXPECT_EQ(value("kprof__blocks_per_sm", launch), Value(16.0));
  EXPECT_EQ(value("sm__maximum_warps_per_active_cycle_pct", launch), Value(25.0));
  EXPECT_EQ(limiter_of(launch), Value("barriers, clusters or cache preference"));
}

TEST(Occupancy, OfAGpuNewerThanTheCalculatorComesFromTheDriver) {
  wire::Device future = h100();
  future.attributes[CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = 99;
  wire::Launch launch = launch_of(256, 32);
  EXPECT_TRUE(
      std::holds_alternative<Absent>(value("sm__maximum_warps_per_active_cycle_pct", launch, future)));
  launch.driver_blocks_per_sm = 6;
  EXPECT_EQ(value("sm__maximum_warps_per_active_cycle_pct", launch, future), Value(75.0));
  EXPECT_TRUE(std::holds_alternative<Absent>(value("kprof__blocks_per_sm", launch, future)));
}

TEST(LaunchValues, HaveNcusNames) {
  wire::Launch launch = launch_of(256, 36, 1000);
  launch.grid = {2147483647, 4, 1};
  EXPECT_EQ(value("launch__thread_count", launch), Value(2147483647.0 * 4 * 256));
  EXPECT_EQ(value("launch__grid_dim_y", launch), Value(4.0));
  EXPECT_EQ(value("launch__registers_per_thread_allocated", launch), Value(40.0));
  EXPECT_EQ(value("launch__shared_mem_per_block", launch), Value(2024.0));
  EXPECT_EQ(value("launch__shared_mem_per_block_allocated", launch), Value(2048.0));
  EXPECT_EQ(value("launch__waves_per_multiprocessor", launch_of(256, 32)), Value(1320.0 / (8 * 132)));
  EXPECT_EQ(value("device__attribute_multiprocessor_count", launch), Value(132.0));
  EXPECT_EQ(value("device__attribute_max_warps_per_scheduler", launch), Value(16.0));
  EXPECT_EQ(value("device__attribute_display_name", launch), Value("NVIDIA H100 80GB HBM3"));
}

RC_GTEST_PROP(LaunchValues, AreFiniteOrAbsentForAnyRecord,
              (wire::Dim3 grid, wire::Dim3 block, std::uint32_t registers, std::uint32_t shared,
               bool no_attributes)) {
  wire::Launch launch = launch_of(0, registers, shared);
  launch.grid = grid;
  launch.block = block;
  const wire::Device device = no_attributes ? wire::Device{} : h100();
  const LaunchFacts facts(device, launch);
  for (const auto& entry : launch_values()) {
    if (!entry.second.read) continue;
    const Value result = entry.second.read(facts);
    if (const double* number = std::get_if<double>(&result)) RC_ASSERT(std::isfinite(*number));
  }
}

}  // namespace
}  // namespace kprof::analysis
