// A session's ranges that are measured as one.

#include "agent/session/session.h"
#include "common/base/thread_id.h"

namespace kprof::agent {

bool Session::is_range_of_this_thread() const { return range_thread_ == this_thread_id(); }

void Session::begin_range_if_due() {
  if (selector.is_on() && origins.is_in_selected_ranges(this_thread_id())) range_thread_ = this_thread_id();
}

void Session::follow_nvtx() {
  if (is_in_range() && !origins.is_in_selected_ranges(range_thread_)) end_range();
}

void Session::end_range() {
  range_thread_ = 0;
  for_each_open([](Context& context) { context.in_place.end_range(); });
}

void Session::withdraw_range(const Refusal& why) {
  for_each_open([&](Context& context) {
    if (context.in_place.is_in_range()) context.in_place.withdraw(why);
  });
}

}  // namespace kprof::agent
