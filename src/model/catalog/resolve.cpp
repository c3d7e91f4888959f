#include "model/catalog/resolve.h"

#include <algorithm>
#include <climits>
#include <optional>
#include <set>

#include "model/catalog/names.h"
#include "model/catalog/rule.h"

namespace kprof::catalog {
namespace {

struct Node {
  MetricInfo info;
  Step step;
  std::vector<Node*> inputs;
  bool text = false;
  bool no_hardware = false;  // arch/ says that the chip cannot do this, so a sum loses nothing without it
  std::optional<std::size_t> index;
};

// Works out every metric that a name leads to, and puts in the layout only those that a row needs.
class Resolver {
 public:
  explicit Resolver(const ChipView& chip) : chip_(chip) { result_.layout.chip = chip.chip(); }

  void add_section(const Section& section) {
    SectionInfo info{section.id, section.title, section.description};
    int left_out_depth = INT_MAX;
    for (const Section::Entry& entry : section.entries) {
      if (entry.depth > left_out_depth) continue;
      left_out_depth = INT_MAX;
      Node& row = node(entry.metric, &entry.origin);
      if (row.no_hardware && std::ranges::count(section.optional, entry.metric) != 0) {
        left_out_depth = entry.depth;
      } else {
        info.rows.push_back({place(row), entry.depth});
      }
    }
    result_.layout.sections.push_back(std::move(info));
  }

  void add_metrics(const std::vector<std::string>& metrics) {
    SectionInfo info{kMetricsSectionId, kMetricsSectionTitle, "The metrics named by --metrics."};
    std::set<std::string> seen_asked, seen;
    for (const std::string& written : metrics) {
      const std::string asked = trimmed(written);
      if (asked.empty() || !seen_asked.insert(asked).second) continue;
      const std::vector<std::string> names = chip_.expand(asked);
      if (names.empty()) warn(quoted_name(asked) + " matches no metric of " + chip_.chip() + ".");
      for (const std::string& name : names) {
        if (seen.insert(name).second) info.rows.push_back({place(node(name, nullptr))});
      }
    }
    result_.layout.sections.push_back(std::move(info));
  }

  void add_rule(const Rule& rule) {
    const auto add = [&](const std::string& metric, const Origin* origin) {
      result_.layout.rule_inputs.insert(place(node(metric, origin)));
    };
    for (const auto& [metric, origin] : rule.inputs()) add(metric, origin);
    add(kDuration, &rule.origin);
    if (!rule.saving) return;
    for (const std::string& metric : estimate_inputs(chip_.tables())) add(metric, &rule.origin);
  }

  Resolution finish() && {
    for (const std::string& name : chip_.raw().always_reported()) place(node(name, nullptr));
    return std::move(result_);
  }

 private:
  void warn(std::string text) { result_.layout.warnings.push_back(std::move(text)); }

  // `origin` is where a table uses the name.
  Node& node(const std::string& name, const Origin* origin) {
    const auto [entry, is_new] = nodes_.try_emplace(name);
    Node& result = entry->second;
    if (!is_new) return result;
    result.info.name = result.info.label = name;
    if (const Metric* metric = chip_.tables().find_metric(name)) {
      fill_portable(result, *metric);
    } else {
      fill_raw(result, origin);
    }
    return result;
  }

  void fill_raw(Node& result, const Origin* origin) {
    MetricInfo& info = result.info;
    const std::string own_name = chip_.own_name(info.name);
    const std::optional<RawMetric> raw = chip_.raw().find(own_name);
    if (!raw) return fill_miss(result, origin);
    info.unit = raw->unit;
    info.description = raw->description;
    info.reason = raw->reason;
    info.integer = raw->integer;
    info.raw = raw->column;
    if (info.raw) info.raw_name = info.name;
    result.text = raw->text;
    if (!info.supported()) return;
    if (raw->counter) info.counters = {own_name};
    result.step = {raw->counter ? Step::Kind::counter : Step::Kind::launch_value, own_name};
  }

  void fill_miss(Node& result, const Origin* origin) {
    MetricInfo& info = result.info;
    info.raw = is_raw_name(info.name);
    // A table's own names are taken on trust: looking for them on other chips costs milliseconds.
    const std::optional<std::string> gap = chip_.gap(info.name);
    const ChipView::Miss miss =
        origin != nullptr && gap ? ChipView::Miss{*gap} : chip_.explain_miss(info.name);
    info.reason = miss.reason;
    result.no_hardware = miss.reason == gap;
    if (!miss.mistake) return;
    const std::string message = quoted_name(info.name) + ": " + miss.reason;
    if (origin != nullptr) info.reason += " (" + quoted_name(info.name) + " at " + origin->text() + ")";
    warn(origin != nullptr ? origin->text() + ": " + message : message);
  }

  void fill_portable(Node& result, const Metric& metric) {
    MetricInfo& info = result.info;
    info.label = metric.label;
    info.unit = metric.unit;
    info.description = metric.description;
    info.integer = metric.integer;
    if (const auto gap = chip_.gap(metric.name)) {
      info.reason = *gap;
      result.no_hardware = true;
      return;
    }
    const Recipe& recipe = chip_.recipe(metric);
    for (const std::string& input : recipe.expression.inputs) {
      result.inputs.push_back(&node(chip_.own_name(input), &recipe.origin));
    }
    const auto lacks_hardware = [](const Node* input) { return input->no_hardware; };
    if (recipe.kind != Recipe::Kind::formula && !std::ranges::all_of(result.inputs, lacks_hardware)) {
      std::erase_if(result.inputs, lacks_hardware);
    }
    const bool is_copy = recipe.expression.is_copy();
    if (is_copy) info.raw_name = result.inputs[0]->info.raw_name;
    if (!check_inputs(result, recipe)) return;
    result.text = is_copy ? result.inputs[0]->text : recipe.kind == Recipe::Kind::largest;
    result.step = {.kind = step_kind(recipe), .expression = recipe.expression, .undefined = metric.undefined};
    std::set<std::string> counters;
    for (const Node* input : result.inputs)
      counters.insert(input->info.counters.begin(), input->info.counters.end());
    info.counters.assign(counters.begin(), counters.end());
  }

  static Step::Kind step_kind(const Recipe& recipe) {
    if (recipe.kind == Recipe::Kind::sum) return Step::Kind::sum;
    if (recipe.kind == Recipe::Kind::largest) return Step::Kind::largest;
    return recipe.expression.is_copy() ? Step::Kind::copy : Step::Kind::formula;
  }

  // On failure the node takes the reason, and needs none of its inputs.
  bool check_inputs(Node& result, const Recipe& recipe) {
    for (const Node* input : result.inputs) {
      if (!input->info.supported()) {
        result.info.reason = input->info.reason;
        result.no_hardware = input->no_hardware;
      } else if (input->text && !recipe.expression.is_copy()) {
        const std::string mistake =
            recipe.origin.text() + ": " + input->info.name + " is text, not a number.";
        result.info.reason = "unknown, because of " + mistake;
        warn(mistake);
      } else {
        continue;
      }
      result.inputs.clear();
      return false;
    }
    return true;
  }

  std::size_t place(Node& entry) {
    if (entry.index) return *entry.index;
    for (Node* input : entry.inputs) entry.step.inputs.push_back(place(*input));
    entry.index = result_.steps.size();
    result_.layout.metrics.push_back(entry.info);
    result_.steps.push_back(entry.step);
    return *entry.index;
  }

  const ChipView& chip_;
  std::map<std::string, Node> nodes_;
  Resolution result_;
};

}  // namespace

Resolution resolve(const Catalog& catalog, const Request& request, const ChipView& chip) {
  Resolver resolver(chip);
  const std::vector<std::string> ids = catalog.section_ids(request);
  for (const std::string& id : ids) resolver.add_section(*catalog.tables().find_section(id));
  if (!request.metrics.empty()) resolver.add_metrics(request.metrics);
  for (const Rule& rule : catalog.tables().rules) {
    if (rule.runs_with(ids)) resolver.add_rule(rule);
  }
  return std::move(resolver).finish();
}

}  // namespace kprof::catalog
