#pragma once

#include <string>
#include <vector>

#include "model/catalog/tables.h"

namespace kprof::catalog {

// The chip that the user means by GH100, gh100, sm_90, 9.0, H100 or "NVIDIA H100 80GB HBM3".
// `more` are chips that the tables may lack. Throws UserError.
std::string chip_named(const Tables& tables, const std::string& text, const std::vector<std::string>& more);

// "9.0" for 90.
std::string compute_capability_text(int compute_capability);

// The error for a chip that CUPTI cannot profile. Its compute capability is 0 if unknown.
UserError unprofilable_chip(const std::string& name, int compute_capability, const std::string& cupti);

}  // namespace kprof::catalog
