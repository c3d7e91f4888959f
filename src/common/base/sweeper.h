#pragma once

#include <sys/types.h>

#include <string>

#include "common/base/unique_fd.h"

namespace kprof {

// Removes a temporary file or folder if this process is killed while the sweeper lives. It is an idle shell
// in a process group of its own, which waits for a socket to close.
class Sweeper {
 public:
  // `path` is absolute.
  explicit Sweeper(const std::string& path);
  Sweeper(Sweeper&&) = delete;
  ~Sweeper();

 private:
  UniqueFd lifeline_;
  pid_t shell_ = 0;
};

}  // namespace kprof
