#pragma once

// The files of --remote-copy, which travel as a tar archive.

#include <filesystem>
#include <functional>
#include <map>
#include <vector>

#include "collect/remote/line.h"

namespace kprof::remote {

// Throws UserError unless the path exists, and names a place within the current folder.
void require_copyable(const std::string& path);

// Hands the archive to `take`, part by part, until that returns false. Returns whether it took all. Throws
// UserError if a file cannot be read.
bool pack(const std::vector<std::string>& paths, const std::function<bool(std::string_view)>& take);

// A new folder that holds an archive's files. It goes with this object, unless something else has written
// there.
class Copy {
 public:
  explicit Copy(std::filesystem::path folder);
  Copy(Copy&&) = delete;
  ~Copy() { discard(); }

  const std::filesystem::path& folder() const { return folder_; }
  void add(std::string_view part);
  // Ends the archive. False if not all of it was unpacked; standard error then has the cause.
  bool finish();
  // False if the folder stays.
  bool discard();

 private:
  using Times = std::map<std::filesystem::path, std::filesystem::file_time_type>;

  Times list() const;

  std::filesystem::path folder_;
  Pipe archive_;
  pid_t tar_ = 0;
  std::optional<Times> unpacked_;
};

}  // namespace kprof::remote
