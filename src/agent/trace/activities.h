#pragma once

#include <cupti_activity.h>

#include "agent/trace/recorded_spans.h"

namespace kprof::agent {

// Adds one of CUPTI's records of GPU work or memory to the journal, if it lies within the spans.
void add_to_journal(const CUpti_Activity& record, const RecordedSpans& spans);

}  // namespace kprof::agent
