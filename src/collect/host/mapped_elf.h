#pragma once

#include <libelf.h>

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace kprof::host {

// Tells a file from a later one at its path: its inode, size and time of change. All 0 if there is none.
using FileStamp = std::array<std::int64_t, 3>;
FileStamp stamp_of(const std::string& path);

// A program or library in memory, with no descriptor kept open.
class MappedElf {
 public:
  // With a stamp, no other file at that path will do. "[vdso]" is the kernel's library.
  MappedElf(std::string path, std::optional<FileStamp> wanted);

  // Null if it is unreadable, or has been overwritten. Ask before each use: reading a file that has shrunk is
  // fatal.
  ::Elf* intact() const;

 private:
  std::string path_;
  FileStamp stamp_;
  std::unique_ptr<::Elf, int (*)(::Elf*)> elf_{nullptr, elf_end};
};

}  // namespace kprof::host
