#pragma once

// Reading and checking advice rules.

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "model/catalog/tables.h"

namespace kprof::catalog {

// The parts of this metric are the units whose load caps every estimate.
inline constexpr const char* kBottlenecks = "busiest_unit";
inline constexpr const char* kDramLoad = "dram_load";
// The share of a launch that a change to the kernel can shorten at all.
inline constexpr const char* kWorkingShare = "working_share";
inline constexpr const char* kDuration = "duration";

// What Rule::Case::blame may name, besides a metric that starts with kStallPrefix.
inline constexpr std::array<std::string_view, 8> kBlameCauses{
    "uncoalesced", "bank_conflicts", "divergence", "spills", "atomics", "fp64", "instructions", "sectors"};
inline constexpr std::string_view kStallPrefix = "stall_";

class YamlNode;

// Throws UserError.
Rule read_rule(const YamlNode& node, bool check_syntax);

// The metrics that every estimate needs, besides the rule's own inputs.
std::vector<std::string> estimate_inputs(const Tables& tables);

const std::vector<std::string>& bottlenecks(const Tables& tables);

}  // namespace kprof::catalog
