#include "model/catalog/catalog.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "model/catalog/names.h"
#include "model/catalog/table_files.h"
#include "model/catalog/tables.h"

namespace kprof::catalog {
namespace {

constexpr const char* kDefaultSet = "basic";

std::vector<std::string> names_of(const Section& section) {
  std::vector<std::string> names = section.aliases;
  names.push_back(section.id);
  return names;
}

void add_sections(const Tables& tables, const std::string& asked, std::set<std::string>& ids) {
  const std::optional<Matcher> pattern = regex_matcher(asked, true);
  const auto matches = [&](const std::string& name) {
    return pattern ? (*pattern)(name) : squeezed(name) == squeezed(asked);
  };
  bool found = false;
  std::vector<std::string> known;
  for (const Section& section : tables.sections) {
    const std::vector<std::string> names = names_of(section);
    known.insert(known.end(), names.begin(), names.end());
    if (std::ranges::none_of(names, matches)) continue;
    ids.insert(section.id);
    found = true;
  }
  if (found) return;
  throw UserError((pattern ? "no section matches " : "unknown section ") + quoted_name(asked),
                  trimmed(did_you_mean(asked, known) + " kprof --list-sections shows them all."));
}

void add_set(const Tables& tables, const std::string& asked, std::set<std::string>& ids) {
  std::vector<std::string> known;
  for (const Set& set : tables.sets) {
    known.push_back(set.id);
    if (squeezed(set.id) != squeezed(asked)) continue;
    ids.insert(set.sections.begin(), set.sections.end());
    return;
  }
  throw UserError(
      "unknown set " + quoted_name(asked),
      trimmed(fmt::format("{} The sets are {}.", did_you_mean(asked, known), fmt::join(known, ", "))));
}

}  // namespace

Catalog Catalog::load(const std::vector<std::string>& folders) {
  auto tables = std::make_shared<Tables>();
  add_folder(*tables, built_in_files());
  for (const std::string& folder : folders) add_folder(*tables, folder_files(folder));
  link(*tables);
  return Catalog(std::move(tables));
}

std::vector<std::string> Catalog::section_ids(const Request& request) const {
  std::set<std::string> chosen;
  if (request.empty()) add_set(*tables_, kDefaultSet, chosen);
  for (const std::string& set : request.sets) add_set(*tables_, set, chosen);
  for (const std::string& section : request.sections) add_sections(*tables_, trimmed(section), chosen);
  for (const std::string& metric : request.metrics)
    regex_matcher(trimmed(metric));  // refuses a bad one early
  std::vector<std::string> ids;
  for (const Section& section : tables_->sections) {
    if (chosen.contains(section.id)) ids.push_back(section.id);
  }
  return ids;
}

bool Catalog::selects_metric(const std::string& asked, const std::string& name) const {
  const std::string wanted = trimmed(asked);
  if (const auto pattern = regex_matcher(wanted)) return (*pattern)(name);
  if (const Metric* metric = tables_->find_metric(lower_case(wanted)))
    return metric == tables_->find_metric(name);
  if (name == wanted) return true;
  // Only the suffixes that a run would have added.
  static const std::set<std::string> suffixes{"avg", "max", "min", "sum", "max_rate", "pct", "ratio"};
  if (!name.starts_with(wanted + ".")) return false;
  const std::string rest = name.substr(wanted.size() + 1);
  return suffixes.contains(rest) ||
         (wanted.find("throughput") != std::string::npos && rest.find("pct_of_peak") != std::string::npos);
}

}  // namespace kprof::catalog
