// What `kprof check` says of the section, against CUPTI's own list of SASS metrics.

#include <cupti_sass_metrics.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "catalog/table_folder.h"
#include "common/wire/sass_metrics.h"
#include "model/evaluate/access.h"
#include "model/evaluate/libraries.h"
#include "model/evaluate/plan.h"

namespace kprof::evaluate {
namespace {

TEST(EveryChip, SupportsSourceExactlyIfCuptiHasItsMetrics) {
  for (const std::string& chip : profilable_chips(test::built_in())) {
    const Plan plan = Plan::for_chip(test::built_in(), {.sections = {"sourcecounters"}}, chip);
    ASSERT_EQ(plan.layout().sections.at(0).id, "source");
    const bool supported = std::ranges::all_of(plan.layout().metrics, &catalog::MetricInfo::supported);
    EXPECT_EQ(supported, chip != "GV100") << chip;
    for (const char* name : wire::sass::kAll) {
      auto params =
          KPROF_PARAMS(CUpti_SassMetrics_GetProperties, .pChipName = chip.c_str(), .pMetricName = name);
      EXPECT_EQ(KPROF_TRY_CUPTI(cuptiSassMetricsGetProperties, params) == 0, supported)
          << chip << " " << name;
    }
  }
}

}  // namespace
}  // namespace kprof::evaluate
