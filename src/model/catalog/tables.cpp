#include "model/catalog/tables.h"

#include <algorithm>
#include <ranges>

namespace kprof::catalog {

UserError table_error(const Origin& origin, const std::string& cause, const std::string& way_out) {
  return {origin.text() + ": " + cause, way_out.empty() ? "docs/tables.md describes the format." : way_out};
}

std::vector<std::string> Tables::metric_names() const {
  const auto names = metrics | std::views::keys;
  return {names.begin(), names.end()};
}

const Metric* Tables::find_metric(const std::string& name) const {
  const auto alias = aliases.find(name);
  const auto found = metrics.find(alias == aliases.end() ? name : alias->second);
  return found == metrics.end() ? nullptr : &found->second;
}

const Section* Tables::find_section(const std::string& id) const {
  const auto found = std::ranges::find(sections, id, &Section::id);
  return found == sections.end() ? nullptr : &*found;
}

const Chip* Tables::find_chip(const std::string& name) const {
  const auto found = std::ranges::find(chips, name, &Chip::name);
  return found == chips.end() ? nullptr : &*found;
}

std::vector<const Difference*> Tables::differences_of(const std::string& chip) const {
  std::vector<const Difference*> found;
  const auto add = [&](const std::string& name) {
    for (const Difference& difference : differences | std::views::reverse) {
      if (std::ranges::count(difference.chips, name) != 0) found.push_back(&difference);
    }
  };
  add(chip);
  if (const Chip* entry = find_chip(chip); entry != nullptr && !entry->like.empty()) add(entry->like);
  return found;
}

const Recipe& recipe_for(const Metric& metric, const std::vector<const Difference*>& differences) {
  for (const Difference* difference : differences) {
    const auto found = difference->recipes.find(metric.name);
    if (found != difference->recipes.end()) return found->second;
  }
  return metric.recipe;
}

}  // namespace kprof::catalog
