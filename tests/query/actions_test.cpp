#include <gmock/gmock.h>

#include "report/query/kernel_totals.h"
#include "report/store/writer.h"

namespace kprof::query {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// For a kernel that is bound by latency, in a program that has the other too.
std::string advice_for(const std::string& kernel, const std::string& other = "mine") {
  store::Writer writer({}, nullptr);
  writer.add_kernel(names::name_kernel(other));
  RankedKernel ranked;
  ranked.kernel = writer.add_kernel(names::name_kernel(kernel));
  ranked.total_ns = 1e6;
  ranked.verdict = {Bound::latency, 10};
  const store::Report report = writer.finish({});
  return choose_actions(View(report, {}, Page::summary), {.kernels = {ranked}, .kernel_ns = 1e6})
      .at(0)
      .advice;
}

TEST(Actions, OfferACompilerOnlyForWhatItCouldReplace) {
  const auto is_plain = AllOf(HasSubstr("try another type"), Not(HasSubstr("torch.compile")));
  EXPECT_THAT(advice_for("nvjet_a"), HasSubstr("torch.compile"));
  EXPECT_THAT(advice_for("triton_poi_fused_add_0"), is_plain);
  EXPECT_THAT(advice_for("wrapped_subtract"), is_plain);
  EXPECT_THAT(advice_for("nvjet_a", "loop_add_fusion"), is_plain);
  EXPECT_THAT(advice_for("_ZN2at6native3addEv", "wrapped_add"), HasSubstr("torch.compile"));
}

TEST(Actions, SendAWriterToTheLines) {
  EXPECT_THAT(advice_for("attention", "loop_add_fusion"), HasSubstr("on which line"));
}

}  // namespace
}  // namespace kprof::query
