#include "collect/run/auditor.h"

#include <gtest/gtest.h>

#include "analysis/h100.h"
#include "catalog/table_folder.h"
#include "model/evaluate/access.h"

namespace kprof::collect {
namespace {

TEST(Auditor, EveryChipCanBeAudited) {
  Auditor auditor(test::built_in());
  wire::Device device = test::h100();
  for (const std::string& chip : evaluate::profilable_chips(test::built_in())) {
    device.chip = chip;
    auditor.add(device);
    EXPECT_EQ(auditor.plan({}).configs.size(), 2U) << chip;
  }
}

}  // namespace
}  // namespace kprof::collect
