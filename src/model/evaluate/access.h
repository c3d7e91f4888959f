#pragma once

#include <string>
#include <vector>

#include "common/wire/records.h"
#include "model/catalog/catalog.h"

namespace kprof::evaluate {

// "CUPTI 13.0". Throws UserError without one.
std::string cupti_name();

// In the order of arch/, then any that it lacks.
std::vector<std::string> profilable_chips(const catalog::Catalog& catalog);

// The distinct chips that the user means by these names; "all" is every one. Throws UserError.
std::vector<std::string> chips_named(const catalog::Catalog& catalog, const std::vector<std::string>& names);

// Throws UserError, saying whether the chip is too old or too new, unless CUPTI can profile it.
void require_profilable(const catalog::Catalog& catalog, const std::string& chip);

// The short form of an AccessProblem, which each metric that needs counters carries.
std::string counters_missing_reason(wire::CounterAccess access);

}  // namespace kprof::evaluate
