#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/catalog/tables.h"

namespace YAML {
class Node;
}

namespace kprof::catalog {

// A place in a table file. Every accessor throws UserError, with file and line, on the wrong shape.
class YamlNode {
 public:
  static YamlNode parse(const TableFile& file);

  const Origin& origin() const { return origin_; }
  // Of the map entry that this node is the value of.
  const std::string& key() const { return key_; }
  UserError error(const std::string& cause, const std::string& way_out = {}) const;

  bool is_map() const;
  // On one line, without control characters.
  std::string text() const;
  bool flag() const;
  int whole_number() const;
  // A single value counts as a list of one, and no value as an empty list.
  std::vector<YamlNode> items() const;
  std::vector<std::string> texts() const;
  // Of a map, in the file's order.
  std::vector<YamlNode> entries() const;

 private:
  YamlNode(const YAML::Node& node, Origin origin, std::string key, std::shared_ptr<std::size_t> budget);

  std::shared_ptr<const YAML::Node> node_;  // assigning a YAML::Node would change the document
  Origin origin_;
  std::string key_;
  std::shared_ptr<std::size_t> budget_;  // what may still be read from the file; aliases multiply its size
};

// A map with known keys, in any letter case.
class Fields {
 public:
  Fields(const YamlNode& node, const std::vector<std::string>& keys);

  std::optional<YamlNode> find(const std::string& key) const;
  YamlNode require(const std::string& key) const;
  std::string text(const std::string& key, const std::string& otherwise = {}) const;
  // These are empty without the key.
  std::vector<std::string> texts(const std::string& key) const;
  std::vector<YamlNode> items(const std::string& key) const;
  std::vector<YamlNode> entries(const std::string& key) const;

 private:
  YamlNode node_;
  std::map<std::string, YamlNode> values_;
};

}  // namespace kprof::catalog
