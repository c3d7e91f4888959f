#pragma once

// The parts of a report's page. What leads elsewhere has "go", the changes that it makes to the address.

#include "report/page/frame.h"
#include "report/query/ranking.h"

namespace kprof::page {

void add_profile(const query::View& view, Page& page);
void add_trace(const query::View& view, Page& page);

Json describe_timeline(const query::View& view);

// Which part of the run is ranked, and what is most worth doing.
Json describe_summary(const query::View& view, const query::Ranking& ranking);
// The tables of its kernels, and of any ranges and operators.
std::vector<Json> describe_ranking(const query::View& view, const query::Ranking& ranking);
// A table's cell.
Json bound_cell(const std::optional<query::Verdict>& verdict, bool is_uneven, const std::string& why_blank);
Json describe_flames(const statistics::Selection& events);
// To the timeline's list of counters.
void add_cpu_use(const statistics::Selection& events, Json& counters);

}  // namespace kprof::page
