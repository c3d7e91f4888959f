#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>

#include "collect/capture/changes.h"

namespace kprof::capture {
namespace {

template <class Value>
Mismatch compare(const std::vector<Value>& expected, const std::vector<Value>& actual, const char* type,
                 Tolerance tolerance = {}) {
  const auto bytes = [](const std::vector<Value>& values) {
    return Bytes(reinterpret_cast<const std::uint8_t*>(values.data()), values.size() * sizeof(Value));
  };
  Mismatch mismatch;
  mismatch.compare(100, bytes(expected), bytes(actual), element_type(type), tolerance);
  return mismatch;
}

TEST(Output, MayDifferByTheSumOfBothTolerances) {
  const std::vector<float> expected = {0, 100, 100, 100};
  const Mismatch found =
      compare<float>(expected, {0.25, 101.25, 102, 100}, "f32", {.relative = 0.01, .absolute = 0.5});
  EXPECT_EQ(found.tolerated, 2U);
  EXPECT_EQ(found.count, 1U);
  EXPECT_EQ(found.first_offset, 108U);
  EXPECT_EQ(found.actual, 102);
}

TEST(Output, NoToleranceExcusesANanAnInfinityOrAnInteger) {
  const Tolerance wide{.relative = 1e9, .absolute = 1e9};
  EXPECT_EQ(compare<float>({1, NAN, INFINITY, INFINITY}, {NAN, 1, 1, -INFINITY}, "f32", wide).count, 4U);
  EXPECT_EQ(compare<float>({NAN, INFINITY}, {-NAN, INFINITY}, "f32", wide).count, 0U);
  EXPECT_EQ(compare<std::int32_t>({7}, {8}, "i32", wide).count, 1U);
}

RC_GTEST_PROP(Output, EveryChangedElementIsCounted, (const std::vector<std::int16_t>& expected)) {
  std::vector<std::int16_t> actual = expected;
  std::uint64_t changed = 0;
  for (std::int16_t& value : actual) {
    if (!*rc::gen::arbitrary<bool>()) continue;
    value = static_cast<std::int16_t>(value ^ (1 << *rc::gen::inRange(0, 16)));
    ++changed;
  }
  RC_ASSERT(compare(expected, actual, "i16").count == changed);
}

TEST(Elements, HalvesReadAsIeeeSays) {
  const auto read = [](const char* type, std::uint16_t bits) {
    return element_type(type).read(reinterpret_cast<const std::uint8_t*>(&bits));
  };
  EXPECT_EQ(read("f16", 0x3c00), 1);
  EXPECT_EQ(read("f16", 0xfbff), -65504);
  EXPECT_EQ(read("f16", 0x0001), 0x1p-24L);
  EXPECT_EQ(read("f16", 0x7c00), HUGE_VALL);
  EXPECT_TRUE(std::isnan(read("f16", 0x7e00)));
  EXPECT_EQ(read("BF16", 0xc040), -3);
}

}  // namespace
}  // namespace kprof::capture
