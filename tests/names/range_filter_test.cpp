#include "common/names/range_filter.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "common/base/error.h"

namespace kprof::names {
namespace {

TEST(RangeFilter, ReadsNcusSyntax) {
  const Ranges open = {{"", "epoch", true}, {"", "a"},         {"lib", "call"},
                       {"", "b"},           {"", "fit", true}, {"", "c"}};
  for (const char* text : {"a/", "b/", "a/b", "a/*/c", "a/+/c", "[a", "c]", "[a/b/c]", "epoch", "fit,epoch",
                           "lib@call/", "regex:[a/.", "regex:l.b@c.*/", "<default domain>@a/"}) {
    EXPECT_TRUE(RangeFilter({text}, {}).selects(open)) << text;
    EXPECT_FALSE(RangeFilter({}, {text}).selects(open)) << text;
  }
  for (const char* text :
       {"a", "epoch/", "a/c", "b/a", "[b", "b]", "epoch,other", "call/", "lib@a/", "regex:po"}) {
    EXPECT_FALSE(RangeFilter({text}, {}).selects(open)) << text;
  }
  EXPECT_FALSE(RangeFilter({"a/"}, {"epoch"}).selects(open));
  for (const char* text : {"", "a//b", "x@y@z", "regex:("})
    EXPECT_THROW(RangeFilter({text}, {}), UserError) << text;
}

rc::Gen<std::string> awkward_text() {
  return rc::gen::container<std::string>(rc::gen::elementOf(std::string("ab@,[]/*+\\ ")));
}

RC_GTEST_PROP(RangeFilter, TheSelectorThatKprofSuggestsSelectsItsRangeOnly, (bool start_end)) {
  const Range range{*awkward_text(), *rc::gen::nonEmpty(awkward_text()), start_end};
  const RangeFilter filter({selector_of(range)}, {});
  RC_ASSERT(filter.selects({range}));
  RC_ASSERT_FALSE(filter.selects({{range.domain, range.name + "a", start_end}}));
  RC_ASSERT_FALSE(filter.selects({{range.domain, range.name, !start_end}}));
}

}  // namespace
}  // namespace kprof::names
