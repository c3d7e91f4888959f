#include "model/catalog/yaml_node.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <charconv>
#include <set>
#include <sstream>

#include "model/catalog/names.h"

namespace kprof::catalog {
namespace {

constexpr std::size_t kMaxExpansion = 16;

std::string on_one_line(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  return trimmed(text);
}

// Notes where a document's first value is.
struct FirstValue : YAML::EventHandler {
  using Mark = const YAML::Mark&;
  using Text = const std::string&;
  void OnDocumentStart(Mark) override {}
  void OnDocumentEnd() override {}
  void OnNull(Mark, YAML::anchor_t) override {}
  void OnAlias(Mark, YAML::anchor_t) override {}
  void OnScalar(Mark at, Text, YAML::anchor_t, Text) override { note(at); }
  void OnSequenceStart(Mark at, Text, YAML::anchor_t, YAML::EmitterStyle::value) override { note(at); }
  void OnSequenceEnd() override {}
  void OnMapStart(Mark at, Text, YAML::anchor_t, YAML::EmitterStyle::value) override { note(at); }
  void OnMapEnd() override {}

  void note(Mark at) {
    if (mark.is_null()) mark = at;
  }
  YAML::Mark mark = YAML::Mark::null_mark();
};

// YAML::Load ignores every document after the first, and YAML::LoadAll never ends on a stray comma.
void require_one_document(const TableFile& file) {
  constexpr int kMaxEmptyDocuments = 100;
  std::istringstream stream(file.text);
  YAML::Parser parser(stream);
  FirstValue first, later;
  parser.HandleNextDocument(first);
  for (int count = 0; parser.HandleNextDocument(later); ++count) {
    if (!later.mark.is_null()) throw YAML::ParserException(later.mark, "a table file holds one document");
    if (count == kMaxEmptyDocuments)
      throw YAML::ParserException(YAML::Mark(), "a comma stands outside any list");
  }
}

}  // namespace

YamlNode::YamlNode(const YAML::Node& node, Origin origin, std::string key,
                   std::shared_ptr<std::size_t> budget)
    : node_(std::make_shared<YAML::Node>(node)),
      origin_(std::move(origin)),
      key_(std::move(key)),
      budget_(std::move(budget)) {
  const std::size_t cost = 1 + key_.size() + (node.IsScalar() ? node.Scalar().size() : 0);
  if (cost > *budget_) throw error("YAML aliases repeat too much of this file", "Write the entries out.");
  *budget_ -= cost;
}

YamlNode YamlNode::parse(const TableFile& file) {
  try {
    if (!file.built_in) require_one_document(file);
    return {YAML::Load(file.text),
            {file.path, 1, file.built_in},
            "the file",
            std::make_shared<std::size_t>(kMaxExpansion * (file.text.size() + 1))};
  } catch (const YAML::DeepRecursion& error) {
    throw table_error({file.path, error.mark.line + 1}, "lists and maps are nested too deeply");
  } catch (const YAML::Exception& error) {
    throw table_error({file.path, error.mark.line + 1}, "not valid YAML: " + on_one_line(error.msg),
                      "Indent with spaces, and quote text that starts with % or * or holds a colon.");
  }
}

UserError YamlNode::error(const std::string& cause, const std::string& way_out) const {
  return table_error(origin_, cause, way_out);
}

bool YamlNode::is_map() const { return node_->IsMap(); }

std::string YamlNode::text() const {
  if (node_->IsNull()) return {};
  if (!node_->IsScalar()) throw error(quoted_name(key_) + " takes text, not a list or map");
  return on_one_line(node_->Scalar());
}

bool YamlNode::flag() const {
  bool value = false;
  if (!YAML::convert<bool>::decode(*node_, value)) throw error(quoted_name(key_) + " takes true or false");
  return value;
}

int YamlNode::whole_number() const {
  const std::string digits = text();
  int value = 0;
  const auto [end, failure] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (failure != std::errc() || *end != '\0') throw error(quoted_name(key_) + " takes a whole number");
  return value;
}

std::vector<YamlNode> YamlNode::items() const {
  if (node_->IsNull()) return {};
  if (!node_->IsSequence()) return {*this};
  std::vector<YamlNode> result;
  for (const YAML::Node& item : *node_) {
    result.push_back({item, {origin_.file, item.Mark().line + 1, origin_.built_in}, key_, budget_});
  }
  return result;
}

std::vector<std::string> YamlNode::texts() const { return mapped(items(), &YamlNode::text); }

std::vector<YamlNode> YamlNode::entries() const {
  if (node_->IsNull()) return {};
  if (!is_map()) throw error(quoted_name(key_) + " takes entries of the form NAME: VALUE");
  std::vector<YamlNode> result;
  std::set<std::string> seen;
  for (const auto& entry : *node_) {
    const Origin origin{origin_.file, entry.first.Mark().line + 1, origin_.built_in};
    if (!entry.first.IsScalar()) throw table_error(origin, "a name must be plain text");
    const std::string key = on_one_line(entry.first.Scalar());
    if (!seen.insert(lower_case(key)).second) {
      throw table_error(origin, quoted_name(key) + " appears twice", "Remove or rename one of them.");
    }
    result.push_back({entry.second, origin, key, budget_});
  }
  return result;
}

Fields::Fields(const YamlNode& node, const std::vector<std::string>& keys) : node_(node) {
  for (const YamlNode& entry : node.entries()) {
    const std::string key = lower_case(entry.key());
    if (std::ranges::count(keys, key) == 0) {
      throw entry.error(
          "unknown key " + quoted_name(entry.key()),
          trimmed(fmt::format("{} The keys here are {}.", did_you_mean(key, keys), fmt::join(keys, ", "))));
    }
    values_.emplace(key, entry);
  }
}

std::optional<YamlNode> Fields::find(const std::string& key) const {
  const auto found = values_.find(key);
  return found == values_.end() ? std::nullopt : std::optional(found->second);
}

YamlNode Fields::require(const std::string& key) const {
  if (auto value = find(key)) return *value;
  throw node_.error(quoted_name(node_.key()) + " lacks the key '" + key + "'");
}

std::string Fields::text(const std::string& key, const std::string& otherwise) const {
  const auto value = find(key);
  return value ? value->text() : otherwise;
}

std::vector<std::string> Fields::texts(const std::string& key) const {
  const auto value = find(key);
  return value ? value->texts() : std::vector<std::string>{};
}

std::vector<YamlNode> Fields::items(const std::string& key) const {
  const auto value = find(key);
  return value ? value->items() : std::vector<YamlNode>{};
}

std::vector<YamlNode> Fields::entries(const std::string& key) const {
  const auto value = find(key);
  return value ? value->entries() : std::vector<YamlNode>{};
}

}  // namespace kprof::catalog
