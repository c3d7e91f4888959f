#pragma once

// The kinds of value that several tables share. Each throws UserError with file and line.

#include <string>

#include "model/catalog/yaml_node.h"

namespace kprof::catalog {

// Portable names are lower case, however they are written.
std::string metric_reference(const std::string& name);

// In lower case. Besides letters and digits, it may hold the characters of `punctuation`.
std::string checked_name(const YamlNode& node, const std::string& written, const std::string& punctuation);

Recipe read_formula(const YamlNode& node, bool check_syntax);

}  // namespace kprof::catalog
