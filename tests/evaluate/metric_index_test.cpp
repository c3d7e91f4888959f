#include "model/evaluate/metric_index.h"

#include <gmock/gmock.h>

namespace kprof::evaluate {
namespace {

using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Not;
using testing::UnorderedElementsAreArray;

class SignalsByUnit : public testing::Test {
 protected:
  std::set<std::string> needed(const std::string& name) const { return index.signals_needed_by_unit(name); }
  std::vector<std::string> all(const std::string& name) const { return index.signals(name).required; }

  MetricIndex index{{"GH100"}};
};

TEST_F(SignalsByUnit, AreNotNeededForOneSignalOrTheRatioOfTwo) {
  for (const char* name : {"smsp__inst_executed.sum", "smsp__issue_active.avg.pct_of_peak_sustained_active",
                           "dram__bytes_read.sum", "smsp__warp_issue_stalled_wait_per_warp_active.pct"}) {
    EXPECT_THAT(all(name), Not(IsEmpty())) << name;
    EXPECT_THAT(needed(name), IsEmpty()) << name;
  }
}

TEST_F(SignalsByUnit, AreNeededToCompareUnitsOrToCombineSignals) {
  for (const char* name :
       {"smsp__inst_executed.min", "sm__cycles_active.max", "sm__throughput.max.pct_of_peak_sustained_active",
        "sm__mio2rf_writeback_active.sum", "idc__request_hit_rate.pct"}) {
    EXPECT_THAT(needed(name), Not(IsEmpty())) << name;
    EXPECT_THAT(needed(name), UnorderedElementsAreArray(all(name))) << name;
  }
}

TEST_F(SignalsByUnit, OfAThroughputAreThoseOfItsParts) {
  const std::set<std::string> of_whole = needed("sm__throughput.avg.pct_of_peak_sustained_elapsed");
  EXPECT_THAT(of_whole, IsSupersetOf(all("sm__mio2rf_writeback_active.sum")));
  EXPECT_FALSE(of_whole.contains(all("sm__inst_executed.sum").at(0)));
}

}  // namespace
}  // namespace kprof::evaluate
