#pragma once

#include <string>

#include "common/base/sweeper.h"

namespace kprof {

// A temporary folder that only this user can enter, removed with its contents even if kprof is killed. Its
// path is short enough for a socket, and can stand in LD_PRELOAD.
class PrivateFolder {
 public:
  // Throws UserError.
  PrivateFolder();
  PrivateFolder(PrivateFolder&&) = delete;
  ~PrivateFolder();

  std::string file(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
  Sweeper sweeper_;
};

// The loader splits LD_PRELOAD at spaces and colons, expands $NAME in it, and has no way to quote either.
inline bool can_be_preloaded(const std::string& path) {
  return path.find_first_of(" :$") == std::string::npos;
}

}  // namespace kprof
