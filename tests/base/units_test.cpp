#include "common/base/units.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <cmath>

namespace kprof {
namespace {

TEST(Units, ScaleToWhatReadsBest) {
  for (const auto& [base, value, unit, divisor] :
       std::vector<std::tuple<std::string, double, std::string, double>>{{"ns", 999, "ns", 1},
                                                                         {"ns", 13000, "us", 1e3},
                                                                         {"ns", 4e13, "s", 1e9},
                                                                         {"byte", 33554432, "Mbyte", 1e6},
                                                                         {"byte/s", 3e12, "Tbyte/s", 1e12},
                                                                         {"hz", 1.98e9, "Ghz", 1e9},
                                                                         {"inst", 5e9, "inst", 1},
                                                                         {"%", 5000, "%", 1}}) {
    EXPECT_EQ(scale_unit(base, value).unit, unit);
    EXPECT_EQ(scale_unit(base, value).divisor, divisor);
  }
}

TEST(Units, SizesAsPeopleWriteThem) {
  EXPECT_EQ(parse_size("0"), 0);
  EXPECT_EQ(parse_size("1.5 GiB"), 3ULL << 29);
  EXPECT_EQ(parse_size("2gb"), 2ULL << 30);
  for (const char* bad : {"", "G", "-1", "1,5G", "1.2.3", "1e9", "5x", "1ib", "99999999999T"}) {
    EXPECT_EQ(parse_size(bad), std::nullopt) << bad;
  }
  EXPECT_EQ(format_bytes(1023), "1023 bytes");
  EXPECT_EQ(format_bytes(3ULL << 29), "1.5 GiB");
}

RC_GTEST_PROP(Units, EverySuffixIsAPowerOf1024, (std::uint16_t number)) {
  const auto power = *rc::gen::inRange(0, 5);
  RC_ASSERT(parse_size(std::to_string(number) + " KMGT"[power]).value() == std::uint64_t{number}
                                                                               << (10 * power));
}

RC_GTEST_PROP(Units, NumbersSurviveBeingWrittenAndRead, (std::uint64_t count, std::uint32_t eighths)) {
  RC_ASSERT(parse_count(std::to_string(count)).value() == count);
  RC_ASSERT(parse_decimal(format_fixed(eighths / 8.0, 3)).value() == eighths / 8.0);
}

TEST(Units, NumbersMustBeWholeTexts) {
  for (const char* bad : {"", "-1", "1 ", "1x", "1.5", "18446744073709551616"})
    EXPECT_FALSE(parse_count(bad)) << bad;
  for (const char* bad : {"", "-1", "1,5", "nan", "inf"}) EXPECT_FALSE(parse_decimal(bad)) << bad;
}

}  // namespace
}  // namespace kprof
