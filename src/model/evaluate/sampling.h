#pragma once

#include "common/wire/records.h"
#include "model/catalog/catalog.h"

namespace kprof::evaluate {

// As many of the sampled counters as the chip takes in one pass. No config if CUPTI can sample none.
// Throws UserError without CUPTI.
wire::SamplingPlan plan_sampling(const catalog::Catalog& catalog, const std::string& chip);

}  // namespace kprof::evaluate
