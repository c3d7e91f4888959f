#pragma once

#include "model/catalog/catalog.h"
#include "report/store/report.h"

namespace kprof::advice {

// Tries the catalog's rules on every launch of a report that a Writer has just finished, and stores what they
// find in it. Throws DatabaseError.
void advise(const catalog::Catalog& catalog, store::Report& report);

}  // namespace kprof::advice
