#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>

#include "common/base/error.h"
#include "model/catalog/catalog.h"

namespace kprof::test {

// A temporary --section-folder, whose first file is mine.yaml.
class TableFolder {
 public:
  explicit TableFolder(const std::string& text) {
    if (mkdtemp(path_.data()) == nullptr) throw Fault("cannot create " + path_);
    write("mine.yaml", text);
  }
  TableFolder(const TableFolder&) = delete;
  TableFolder& operator=(const TableFolder&) = delete;
  ~TableFolder() { std::filesystem::remove_all(path_); }

  void write(const std::string& name, const std::string& text) const {
    std::ofstream(path_ + "/" + name) << text;
  }
  const std::string& path() const { return path_; }
  catalog::Catalog load() const { return catalog::Catalog::load({path_}); }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "kprof-tables-XXXXXX";
};

// The cause and way out of the UserError that the action throws.
inline std::string refusal(const std::function<void()>& action) try {
  action();
  return "nothing was refused";
} catch (const UserError& error) {
  return std::string(error.what()) + "\n" + error.way_out();
}

inline const catalog::Catalog& built_in() {
  static const catalog::Catalog catalog = catalog::Catalog::load();
  return catalog;
}

}  // namespace kprof::test
