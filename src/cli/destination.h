#pragma once

#include <functional>
#include <iosfwd>
#include <string>

#include "report/store/pending_file.h"

namespace kprof::cli {

using StreamWriter = std::function<void(std::ostream&)>;

// Standard output, or what --log-file names in its place.
class Destination {
 public:
  // Throws UserError now if the file could not be written later.
  explicit Destination(std::string log_file);

  bool is_file() const { return !path_.empty(); }
  bool is_standard_error() const { return standard_error_; }
  bool is_terminal() const;
  // It is a terminal, and NO_COLOR is not set.
  bool takes_colour() const;
  // An earlier file stays unless all of this is written. Throws CannotWrite.
  void write(const StreamWriter& writer) const;

 private:
  std::string path_;  // empty for a standard stream
  bool standard_error_;
};

// To standard output. Throws CannotWrite.
void print(const StreamWriter& writer);

}  // namespace kprof::cli
