#pragma once

// The steady state of a profile. If launches were chosen, by any means, the choice stands.

#include "report/query/view.h"
#include "report/statistics/steady_state.h"

namespace kprof::query {

bool has_every_launch(const View& view);
// Each one's moment is its id. The view must outlive the result.
statistics::EachLaunch unchosen_launches(const View& view);
// Those that an autotuner made, with their durations.
std::map<store::Id, double> trial_launches(const View& view);

}  // namespace kprof::query
