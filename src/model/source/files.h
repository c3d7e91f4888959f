#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "report/store/report.h"

namespace kprof::source {

inline constexpr std::uint64_t kLargestFileBytes = std::uint64_t{16} << 20;

// Nothing unless the path leads to a regular file of at most kLargestFileBytes.
std::optional<std::string> read_file(const std::string& path);

// Tells whether a file is still the one that was profiled. Never empty.
std::string digest_of(std::string_view content);

// The text of a report's source files: from the report, or else from disk if the file is unchanged.
class Files {
 public:
  struct File {
    std::string path;
    std::vector<std::string> lines;  // with tabs expanded, and without line ends
    std::string problem;             // why there are no lines

    // Counts from 1; empty for a line that the file lacks.
    std::string_view line(std::uint32_t number) const;
    std::string trimmed_line(std::uint32_t number) const;
    std::string name() const { return path.substr(path.rfind('/') + 1); }
  };

  explicit Files(const store::Report& report) : report_(report) {}

  const File& operator[](store::Id id);

 private:
  const store::Report& report_;
  std::map<store::Id, File> files_;
};

}  // namespace kprof::source
