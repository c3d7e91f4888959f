#include "model/catalog/read_values.h"

#include <stdexcept>

#include "model/catalog/names.h"

namespace kprof::catalog {

constexpr std::size_t kMaxNameLength = 200;

std::string metric_reference(const std::string& name) { return is_raw_name(name) ? name : lower_case(name); }

std::string checked_name(const YamlNode& node, const std::string& written, const std::string& punctuation) {
  std::string name = lower_case(written);
  const std::string allowed = "abcdefghijklmnopqrstuvwxyz0123456789" + punctuation;
  if (name.empty() || name.size() > kMaxNameLength || name[0] < 'a' || name[0] > 'z' ||
      name.find_first_not_of(allowed) != std::string::npos || is_raw_name(name)) {
    throw node.error(quoted_name(written) + " is not a valid name",
                     "Start with a letter, and go on with letters, digits and " + punctuation +
                         "; a double underscore marks raw counters.");
  }
  return name;
}

Recipe read_formula(const YamlNode& node, bool check_syntax) {
  Recipe recipe{.origin = node.origin()};
  const std::string text = node.text();
  try {
    recipe.expression = Expression::scan(text);
    if (check_syntax) static_cast<void>(Formula(recipe.expression));
  } catch (const std::invalid_argument& error) {
    throw node.error("cannot read the formula " + quoted_name(text) + ": " + error.what());
  }
  for (std::string& input : recipe.expression.inputs) input = metric_reference(input);
  return recipe;
}

}  // namespace kprof::catalog
