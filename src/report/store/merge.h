#pragma once

#include "report/store/pending_file.h"
#include "report/store/report.h"

namespace kprof::store {

// Copies the reports into one, a row at a time and in the order of their ranks, and names in its messages the
// ranks that are missing, doubled or cut short. The inputs are never changed. Throws UserError.
Report merge(const std::vector<std::string>& paths, PendingFile& merged);

}  // namespace kprof::store
