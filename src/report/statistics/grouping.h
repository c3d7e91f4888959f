#pragma once

// For the tables that group events and summarise each group.

#include "report/statistics/rows.h"
#include "report/statistics/sample.h"

namespace kprof::statistics {

// One or two ids, or a range: its domain, name and style.
using Key = std::array<Id, 3>;
using Groups = std::map<Key, Sample>;
using Ranking = std::vector<std::pair<Key, Summary>>;
using Describe = std::function<Row(const Key&)>;

Ranking largest_first(Groups groups);
Row join(Row first, const Row& second);
// The mean, median, least, greatest and deviation.
Row spread_of(const Summary& times);
// A row for each group: its share, total and count, its spread, and its description.
void visit_times(const Ranking& ranking, const Describe& describe, const RowVisitor& visit);
// For groups whose key is a name.
Describe by_name(const Selection& events);

}  // namespace kprof::statistics
