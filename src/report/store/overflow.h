#pragma once

#include <sqlite3.h>

#include <string>

namespace kprof::store {

// The SQLite file system of one connection. From the first write that the disk refuses, changes go to memory
// and the connection carries on with nothing lost. The disk keeps the last commit before that.
class Overflow : private sqlite3_vfs {
 public:
  Overflow();
  Overflow(Overflow&&) = delete;
  // The connection must have been closed.
  ~Overflow();

  const char* name() const { return name_.c_str(); }
  // Why the database has left the disk; empty while it is there. Temporary files do not count.
  const std::string& reason() const { return reason_; }
  void leave_disk(const std::string& why);

 private:
  class File;

  int open(const char* path, sqlite3_file* file, int flags, int* granted);

  sqlite3_vfs* disk_;
  std::string name_;
  std::string database_path_;
  std::string reason_;
};

}  // namespace kprof::store
