#pragma once

#include <optional>
#include <string>

#include "common/base/error.h"
#include "common/base/sweeper.h"

namespace kprof::store {

class CannotWrite : public UserError {
 public:
  static constexpr const char* kWayOut = "Name a file in a folder that you can write to, with room left.";

  CannotWrite(const std::string& path, const std::string& why, const std::string& way_out = kWayOut)
      : UserError("cannot write " + path + ": " + why, way_out), why_(why) {}
  const char* why() const { return why_.what(); }

 private:
  std::runtime_error why_;
};

// An output file that is written under a temporary name, so that an earlier file of its name survives until
// there is something to replace it with. Unless published, it is removed, even if kprof is killed.
class PendingFile {
 public:
  // Throws UserError if the file cannot be created, its disk is full, or it exists and `overwrite` is false.
  PendingFile(const std::string& path, bool overwrite);
  PendingFile(PendingFile&&) = delete;
  ~PendingFile();

  // Where the file is now.
  const std::string& path() const { return current_; }
  const std::string& final_path() const { return final_; }
  bool published() const { return current_ == final_; }
  bool would_replace() const;
  // Throws CannotWrite.
  void publish();

 private:
  std::string final_;
  std::string current_;
  std::optional<Sweeper> sweeper_;
};

}  // namespace kprof::store
