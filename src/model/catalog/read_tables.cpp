#include <algorithm>
#include <charconv>
#include <sstream>

#include "common/base/sampled.h"
#include "model/catalog/names.h"
#include "model/catalog/read_values.h"
#include "model/catalog/request.h"
#include "model/catalog/rule.h"
#include "model/catalog/tables.h"
#include "model/catalog/yaml_node.h"

namespace kprof::catalog {
namespace {

constexpr int kMaxRowDepth = 8;
constexpr int kDefaultOrder = 1000;
constexpr std::size_t kMaxEntries = 2000;  // sections, sets, rules or chips

int read_compute_capability(const YamlNode& node) {
  const std::string text = node.text();
  int major = 0;
  const char* const last = text.data() + text.size();
  const auto [dot, failure] = std::from_chars(text.data(), last, major);
  if (failure != std::errc() || major < 1 || major > 99 || last - dot != 2 || *dot != '.' || dot[1] < '0' ||
      dot[1] > '9') {
    throw node.error(quoted_name(text) + " is not a compute capability", "Write it as 9.0.");
  }
  return major * 10 + (dot[1] - '0');
}

void read_rows(const YamlNode& list, int depth, std::vector<Section::Entry>& rows) {
  if (depth > kMaxRowDepth) {
    throw list.error("rows are nested more than " + std::to_string(kMaxRowDepth) + " deep");
  }
  for (const YamlNode& item : list.items()) {
    if (!item.is_map()) {
      rows.push_back({metric_reference(item.text()), depth, item.origin()});
      continue;
    }
    for (const YamlNode& parent : item.entries()) {
      rows.push_back({metric_reference(parent.key()), depth, parent.origin()});
      read_rows(parent, depth + 1, rows);
    }
  }
}

// Adds an entry, or replaces the one with the same key.
template <class Entry>
void put(std::vector<Entry>& entries, Entry entry, std::string Entry::* key) {
  const auto old = std::ranges::find(entries, entry.*key, key);
  if (old != entries.end()) {
    *old = std::move(entry);
  } else if (entries.size() < kMaxEntries) {
    entries.push_back(std::move(entry));
  } else {
    throw table_error(entry.origin, "there are more than " + std::to_string(kMaxEntries) + " of its kind");
  }
}

class FolderReader {
 public:
  explicit FolderReader(Tables& tables) : tables_(tables) {}

  void read(const TableFile& file) {
    check_syntax_ = !file.built_in;
    const Fields top(YamlNode::parse(file),
                     {"metrics", "sections", "sets", "rules", "generations", "sampled"});
    for (const YamlNode& node : top.entries("metrics")) read_metric(node);
    for (const YamlNode& node : top.entries("sections")) read_section(node);
    for (const YamlNode& node : top.entries("sets")) read_set(node);
    for (const YamlNode& node : top.entries("rules")) add_rule(node);
    for (const YamlNode& node : top.entries("generations")) read_generation(node);
    if (const auto node = top.find("sampled")) read_sampled(*node);
  }

 private:
  void read_sampled(const YamlNode& node) {
    const Fields fields(node, {sampled::kNames.begin(), sampled::kNames.end()});
    for (const char* name : sampled::kNames) {
      const auto counter = fields.find(name);
      if (!counter) continue;
      claim("sampled counter", name, *counter);
      tables_.sampled[name] = counter->text();
    }
  }

  // Within a folder the order of files means nothing, so a name may be defined once.
  void claim(const std::string& kind, const std::string& name, const YamlNode& node) {
    const auto [first, is_new] = defined_.emplace(kind + " " + name, node.origin());
    if (!is_new) {
      throw node.error("the " + first->first + " is already defined at " + first->second.text(),
                       "Remove or rename one of them.");
    }
  }

  Recipe read_recipe(const YamlNode& node, const Fields& fields) const {
    const auto formula = fields.find("formula"), sum = fields.find("sum"), largest = fields.find("largest");
    if (formula.has_value() + sum.has_value() + largest.has_value() != 1) {
      throw node.error(quoted_name(node.key()) + " needs exactly one of the keys formula, sum and largest");
    }
    Recipe recipe;
    if (formula) {
      recipe = read_formula(*formula, check_syntax_);
    } else {
      const YamlNode& list = sum ? *sum : *largest;
      recipe = {sum ? Recipe::Kind::sum : Recipe::Kind::largest, {.inputs = list.texts()}, list.origin()};
      if (recipe.expression.inputs.empty()) throw list.error(quoted_name(list.key()) + " lists no metric");
      for (std::string& input : recipe.expression.inputs) input = metric_reference(input);
    }
    return recipe;
  }

  void read_metric(const YamlNode& node) {
    const Fields fields(node, {"label", "unit", "description", "formula", "sum", "largest", "integer",
                               "undefined", "aliases"});
    Metric metric{.name = checked_name(node, node.key(), "_"),
                  .label = fields.text("label", node.key()),
                  .unit = fields.text("unit"),
                  .description = fields.text("description"),
                  .undefined = fields.text("undefined"),
                  .recipe = read_recipe(node, fields),
                  .origin = node.origin()};
    if (metric.label.empty())
      throw fields.require("label").error("the label is empty", "Quote a label that starts with #.");
    for (const YamlNode& alias : fields.items("aliases")) {
      metric.aliases.push_back(checked_name(alias, alias.text(), "_"));
    }
    if (const auto integer = fields.find("integer")) metric.integer = integer->flag();
    claim("metric", metric.name, node);
    // A replaced metric must not keep the old one's formulas for single chips.
    if (tables_.metrics.contains(metric.name)) {
      for (std::size_t i = 0; i < earlier_differences_; ++i)
        tables_.differences[i].recipes.erase(metric.name);
    }
    tables_.metrics.insert_or_assign(metric.name, metric);
  }

  void read_section(const YamlNode& node) {
    const Fields fields(node, {"title", "description", "order", "aliases", "rows", "optional"});
    const auto order = fields.find("order");
    Section section{.id = checked_name(node, node.key(), "-_"),
                    .title = fields.text("title", node.key()),
                    .description = fields.text("description"),
                    .order = order ? order->whole_number() : kDefaultOrder,
                    .aliases = fields.texts("aliases"),
                    .origin = node.origin()};
    if (section.id == kMetricsSectionId) {
      throw node.error("the section 'metrics' is what --metrics fills", "Give this one another id.");
    }
    read_rows(fields.require("rows"), 0, section.entries);
    if (section.entries.empty()) throw node.error("the section '" + section.id + "' has no rows");
    for (const YamlNode& item : fields.items("optional")) {
      section.optional.push_back(metric_reference(item.text()));
      if (std::ranges::count(section.entries, section.optional.back(), &Section::Entry::metric) == 0) {
        throw item.error(quoted_name(item.text()) + " is not a row of this section");
      }
    }
    claim("section", section.id, node);
    put(tables_.sections, std::move(section), &Section::id);
  }

  void read_set(const YamlNode& node) {
    const Fields fields(node, {"description", "sections"});
    const YamlNode sections = fields.require("sections");
    Set set{checked_name(node, node.key(), "-_"), fields.text("description"), {}, sections.origin()};
    for (const std::string& id : sections.texts()) set.sections.push_back(lower_case(id));
    if (set.sections.empty()) throw node.error("the set '" + set.id + "' has no sections");
    claim("set", set.id, node);
    put(tables_.sets, std::move(set), &Set::id);
  }

  void add_rule(const YamlNode& node) {
    Rule rule = read_rule(node, check_syntax_);
    claim("rule", rule.id, node);
    put(tables_.rules, std::move(rule), &Rule::id);
  }

  void read_generation(const YamlNode& node) {
    const Fields fields(node, {"chips", "differences"});
    std::vector<std::string> names;
    for (const YamlNode& entry : fields.entries("chips")) {
      const Fields chip(entry, {"compute_capability", "products", "like"});
      names.push_back(upper_case(checked_name(entry, entry.key(), "_")));
      claim("chip", names.back(), entry);
      put(tables_.chips,
          {names.back(), node.key(), read_compute_capability(chip.require("compute_capability")),
           chip.texts("products"), upper_case(chip.text("like")), entry.origin()},
          &Chip::name);
    }
    for (const YamlNode& item : fields.items("differences")) read_difference(item, names);
  }

  void read_difference(const YamlNode& node, const std::vector<std::string>& generation) {
    const Fields fields(node, {"chips", "renamed", "metrics", "missing"});
    Difference difference{.origin = node.origin()};
    for (const std::string& chip : fields.texts("chips")) difference.chips.push_back(upper_case(chip));
    if (difference.chips.empty()) difference.chips = generation;
    if (difference.chips.empty())
      throw node.error("this difference applies to no chip", "List them under 'chips'.");
    for (const YamlNode& entry : fields.entries("renamed")) {
      if (!is_raw_name(entry.key()) || !is_raw_name(entry.text())) {
        throw entry.error("'renamed' maps one raw counter to another",
                          "Give a portable metric another formula under 'metrics'.");
      }
      difference.renamed[entry.key()] = entry.text();
    }
    for (const YamlNode& entry : fields.entries("metrics")) {
      difference.recipes[lower_case(entry.key())] =
          read_recipe(entry, Fields(entry, {"formula", "sum", "largest"}));
    }
    for (const YamlNode& entry : fields.entries("missing")) {
      if (entry.text().empty())
        throw entry.error(quoted_name(entry.key()) + " needs the reason why it is missing");
      std::istringstream patterns(entry.key());
      for (std::string pattern; patterns >> pattern;) difference.gaps.push_back({pattern, entry.text()});
    }
    tables_.differences.push_back(std::move(difference));
  }

  Tables& tables_;
  const std::size_t earlier_differences_ = tables_.differences.size();
  std::map<std::string, Origin> defined_;
  bool check_syntax_ = true;
};

}  // namespace

void add_folder(Tables& tables, const std::vector<TableFile>& files) {
  FolderReader reader(tables);
  for (const TableFile& file : files) reader.read(file);
}

}  // namespace kprof::catalog
