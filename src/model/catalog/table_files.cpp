#include "model/catalog/table_files.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "model/catalog/names.h"

namespace kprof::catalog {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t kMaxFolderBytes = 4 << 20;
constexpr std::size_t kMaxFolderEntries = 20000;
constexpr const char* kWayOut =
    "Give --section-folder a folder of .yaml files; docs/tables.md describes them.";

std::vector<fs::path> table_paths(const std::string& folder) {
  std::vector<fs::path> paths;
  std::size_t entries = 0;
  for (auto entry = fs::recursive_directory_iterator(folder); entry != fs::end(entry); ++entry) {
    if (++entries > kMaxFolderEntries) {
      throw UserError(
          quoted_name(folder) + " holds more than " + std::to_string(kMaxFolderEntries) + " files", kWayOut);
    }
    const std::string extension = lower_case(entry->path().extension().string());
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if ((extension == ".yaml" || extension == ".yml") && !entry->is_directory()) {
      paths.push_back(entry->path());
    }
  }
  std::ranges::sort(paths);
  return paths;
}

// Mends what yaml-cpp would misread: old Mac line ends, and the no-break spaces of text copied from a page.
std::string mended(const std::string& text) {
  if (text.find('\0') != std::string::npos) return text;  // UTF-16, which yaml-cpp decodes itself
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool is_space = text[at] == '\xc2' && text[at + 1] == '\xa0';
    const bool is_line_end = text[at] == '\r' && text[at + 1] != '\n';
    result += is_space ? ' ' : is_line_end ? '\n' : text[at];
    if (is_space) ++at;
  }
  return result;
}

}  // namespace

std::vector<TableFile> built_in_files() {
  std::vector<TableFile> files{
#include "built_in_tables.inc"
  };
  for (TableFile& file : files) file.built_in = true;
  return files;
}

std::vector<TableFile> folder_files(const std::string& folder) try {
  std::vector<TableFile> files;
  std::uintmax_t bytes = 0;
  for (const fs::path& path : table_paths(folder)) {
    bytes += fs::file_size(path);
    if (bytes > kMaxFolderBytes) {
      throw UserError(
          "the tables in " + quoted_name(folder) + " exceed 4 MiB at " + quoted_name(path.string()), kWayOut);
    }
    std::ifstream stream(path, std::ios::binary);
    if (!stream) throw fs::filesystem_error("open", path, {errno, std::generic_category()});
    files.push_back({path.string(), mended({std::istreambuf_iterator<char>(stream), {}})});
  }
  if (files.empty()) {
    throw UserError(quoted_name(folder) + " holds no .yaml file; kprof does not read ncu's .section files",
                    kWayOut);
  }
  return files;
} catch (const fs::filesystem_error& error) {
  const std::string path = error.path1().empty() ? folder : error.path1().string();
  throw UserError("cannot read " + quoted_name(path) + ": " + error.code().message(), kWayOut);
}

}  // namespace kprof::catalog
