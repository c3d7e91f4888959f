#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <locale>
#include <nlohmann/json.hpp>
#include <numeric>
#include <sstream>

#include "common/base/scope_exit.h"
#include "report/render/formats.h"
#include "report/store/writer.h"

namespace kprof::render {
namespace {

using testing::HasSubstr;
using testing::Not;

// One launch of one kernel for each duration; a negative one was not measured.
store::Report report_of(const std::vector<double>& durations, const std::string& name = "app") {
  store::Writer writer({.host = "box"}, nullptr);
  const store::Id device = writer.add_device({.process = writer.add_process({.pid = 4242, .name = name}),
                                              .name = "GPU",
                                              .compute_capability = "9.0"});
  const store::Id kernel = writer.add_kernel({"_Z", "void " + name + "<1, 2>(int)", name, name + "<1, 2>"});
  const store::Id duration =
      writer.add_metric({"duration", "Duration", "ns", "", false, true, {"gpu__time.sum"}});
  const store::Id share = writer.add_metric({"share", "Share", "%"});
  const store::Id raw = writer.add_metric({"gpu__time.sum", "gpu__time.sum", "ns", "", true, true});
  const store::Id dram = writer.add_metric({"dram__bytes.sum", "dram__bytes.sum", "byte", "", true, true});
  writer.add_section({"speed", "Speed", {{duration}, {share, 1}}});
  writer.add_section({"metrics", "Command line profiler metrics", {{dram}}});
  writer.set_device_values(device, {{dram, {store::Absence{"not_supported", "not supported by device"}}}});
  for (const double time : durations) {
    const store::Id launch = writer.add_launch({0, device, kernel, 1, 7, 0, {4096, 1, 1}, {256, 1, 1}});
    const store::Value absent{store::Absence{"not_measured", "no"}};
    if (time < 0) {
      writer.set_outcome(launch, {"", 0, "gpu_busy", "the GPU was busy"},
                         {{duration, absent}, {share, absent}});
    } else {
      writer.set_outcome(launch, {"window", 2}, {{duration, {time}}, {share, {12.5}}, {raw, {time}}});
    }
  }
  return writer.finish({});
}

template <class Write>
std::string print(const Write& write, const store::Report& report, Style style, Page page = Page::details) {
  std::ostringstream out;
  write(View(report, {}, page), style, out);
  return out.str();
}

void as_json(const View& view, const Style& /*style*/, std::ostream& out) { write_json(view, out); }

TEST(Text, FoldsRepeatedLaunchesIntoMedianAndRange) {
  EXPECT_EQ(print(write_text, report_of({13000, 900, -1, 20000}), {Summary::per_kernel}), R"(
app<1, 2>  grid (4096, 1, 1)  block (256, 1, 1)
  4 launches (0, 1, 2, 3), 3 replayed in a window
  1 not measured: the GPU was busy

  Speed                            Median  Unit  Range
    Duration                        13.00  us    0.90 to 20.00  (3 of 4 launches)
      Share                         12.50  %     (3 of 4 launches)

  Command line profiler metrics    Median  Unit  Range
    dram__bytes.sum                   n/a        not supported by device

4 launches, 3 measured, 2 passes, 6 replays on GPU

Summary
  Left out for lack of a duration: 1 launch.

Top 1 of 1 kernel, with their shares of the 33.9 us that kernels ran
   Share  Launches     Mean  Bound by  Of roof  Kernel
  100.0%         3  11.3 us  -               -  app<1, 2>
  - the section speed-of-light was not measured
)");
}

TEST(Text, ShowsEachLaunchInBaseUnitsOnRequest) {
  const std::string text = print(write_text, report_of({13000, 900}), {Summary::none, true});
  EXPECT_THAT(text, testing::ContainsRegex("launch 0,.*Duration +13000  ns.*launch 1,.*Duration +900  ns"));
}

RC_GTEST_PROP(Fold, SpreadIsThatOfTheSortedValues, ()) {
  auto values = *rc::gen::nonEmpty(
      rc::gen::container<std::vector<double>>(rc::gen::cast<double>(rc::gen::inRange(0, 9))));
  const store::Report report = report_of(values);
  std::vector<query::Spread> spreads;
  each_fold(View(report, {}, Page::details), Summary::per_kernel,
            [&](const Fold& fold) { spreads.push_back(*fold.values.begin()->second.numbers); });
  std::ranges::sort(values);
  const std::size_t count = values.size();
  RC_ASSERT(spreads.size() == 1U);
  RC_ASSERT(spreads[0].min == values.front() && spreads[0].max == values.back());
  RC_ASSERT(spreads[0].median == (values[(count - 1) / 2] + values[count / 2]) / 2);
  RC_ASSERT(spreads[0].mean ==
            std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(count));
}

const std::string kRemarks =
    "==WARNING== dram__bytes.sum: n/a: not supported by device.\n"
    "==PROF== 1 launch, 1 measured, 2 passes, 2 replays on GPU\n";
const std::string kHeader =
    R"("ID","Process ID","Process Name","Host Name","Kernel Name","Context","Stream","Block Size","Grid Size",)"
    R"("Device","CC",)";
const std::string kLaunch =
    R"x("0","4242","app","box","void app<1, 2>(int)","1","7","(256, 1, 1)","(4096, 1, 1)","0","9.0",)x";

TEST(Csv, DetailsHaveOneRowForEachMetric) {
  const std::string no_rule = ",\n";
  EXPECT_EQ(print(write_csv, report_of({1234567}), {Summary::none, true}),
            kRemarks + kHeader + R"("Section Name","Metric Name","Metric Unit","Metric Value","Rule Name",)" +
                R"("Rule Type","Rule Description","Estimated Speedup Type","Estimated Speedup")" + "\n" +  //
                kLaunch + R"("Speed","Duration","ns","1234567")" + no_rule +                               //
                kLaunch + R"("Speed","Share","%","12.50")" + no_rule +                                     //
                kLaunch + R"("Command line profiler metrics","dram__bytes.sum","byte","n/a")" + no_rule);
}

TEST(Csv, TheRawPageHasUnitsAndThenOneRowForEachLaunch) {
  EXPECT_EQ(print(write_csv, report_of({1234567}), {Summary::none, false}, Page::raw),
            kRemarks + kHeader + R"("dram__bytes.sum","gpu__time.sum")" + "\n" +  //
                R"("","","","","","","","","","","","byte","ms")" + "\n" +        //
                kLaunch + R"("n/a","1.234567")" + "\n");
}

TEST(Csv, ASummaryFolds) {
  EXPECT_THAT(print(write_csv, report_of({1, 2, 9}), {Summary::per_kernel, true}),
              HasSubstr(R"("3","Speed","Duration","ns","1.00","9.00","4.00")"));
}

TEST(Formats, NamesStayText) {
  const store::Report report = report_of({1}, "=cmd\"\n\033[2J\xc2\x9b\xff");
  EXPECT_THAT(print(write_csv, report, {}), HasSubstr(R"("'=cmd""\x0a\x1b[2J\x9b)"));
  EXPECT_THAT(print(write_text, report, {}), Not(HasSubstr("\033")));
  EXPECT_EQ(nlohmann::json::parse(print(as_json, report, {}))["processes"][0]["name"],
            "=cmd\"\n\033[2J\u009b\ufffd");
}

TEST(Formats, NoLocaleChangesThem) {
  struct German : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const store::Report report = report_of({1234567, 7654321});
  const auto all = [&] {
    return print(write_csv, report, {}) + print(as_json, report, {}) + print(write_text, report, {});
  };
  const std::string plain = all();
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new German));
  const ScopeExit restore([&] { std::locale::global(before); });
  EXPECT_EQ(all(), plain);
}

}  // namespace
}  // namespace kprof::render
