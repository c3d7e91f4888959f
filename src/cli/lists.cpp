#include "cli/lists.h"

#include "cli/columns.h"
#include "cli/destination.h"
#include "common/base/text.h"
#include "model/catalog/names.h"
#include "model/catalog/tables.h"

namespace kprof::cli {
namespace {

TextRows chips_of(const catalog::Catalog& catalog) {
  TextRows rows{{"Chip", "Generation", "Target", "Products"}};
  for (const std::string& name : evaluate::profilable_chips(catalog)) {
    const catalog::Chip* chip = catalog.tables().find_chip(name);
    if (chip == nullptr) {
      rows.push_back({name});
    } else {
      rows.push_back({name, chip->generation, fmt::format("sm_{}", chip->compute_capability),
                      joined(chip->products, ", ")});
    }
  }
  return rows;
}

TextRows sections_of(const catalog::Catalog& catalog) {
  TextRows rows{{"Section", "Description"}};
  for (const catalog::Section& section : catalog.tables().sections) {
    rows.push_back({section.id, section.description.empty() ? section.title : section.description});
    if (!section.aliases.empty()) rows.push_back({"", "  also: " + joined(section.aliases, ", ")});
  }
  return rows;
}

TextRows sets_of(const catalog::Catalog& catalog) {
  TextRows rows{{"Set", "Description"}};
  for (const catalog::Set& set : catalog.tables().sets) {
    rows.push_back({set.id, set.description});
    rows.push_back({"", "  " + joined(set.sections, ", ")});
  }
  return rows;
}

TextRows rules_of(const catalog::Catalog& catalog) {
  TextRows rows{{"Rule", "Sections", "Finding"}};
  for (const catalog::Rule& rule : catalog.tables().rules) {
    rows.push_back({rule.id, joined(rule.sections, ", "), catalog::printable(rule.title)});
  }
  return rows;
}

void write_metrics(const api::ChipMetrics& found, std::ostream& out) {
  TextRows rows{{"Metric", "Unit", "Description"}};
  for (const auto& [name, unit, description] : found.metrics) rows.push_back({name, unit, description});
  if (!found.chip.empty()) out << "Chip " << found.chip << '\n';
  print_columns(rows, out);
  if (!found.chip.empty()) return;
  out << "\nThis machine has no GPU to profile. For a chip's raw counters add --chips, as in --chips H100.\n";
}

}  // namespace

void print_list(const Lists& lists, const catalog::Catalog& catalog, const api::ChipRequest& request) {
  print([&](std::ostream& out) {
    if (lists.chips) return print_columns(chips_of(catalog), out);
    if (lists.sections) return print_columns(sections_of(catalog), out);
    if (lists.sets) return print_columns(sets_of(catalog), out);
    if (lists.rules) return print_columns(rules_of(catalog), out);
    const char* gap = "";
    for (const api::ChipMetrics& found : api::query_metrics(catalog, request))
      write_metrics(found, out << std::exchange(gap, "\n"));
  });
}

}  // namespace kprof::cli
