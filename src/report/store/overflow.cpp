#include "report/store/overflow.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <map>
#include <new>
#include <optional>

namespace kprof::store {
namespace {

constexpr sqlite3_int64 kBlockBytes = 4096;

sqlite3_vfs* memory_file_system() { return sqlite3_vfs_find("memdb"); }

}  // namespace

// Takes the place of an open file's methods, until that is closed. A database and its journal share one
// reason, and so stop at the same moment, as if kprof had been killed.
class Overflow::File : private sqlite3_io_methods {
 public:
  // With no `shared_reason`, the file leaves the disk alone.
  File(sqlite3_file* file, std::string* shared_reason)
      : sqlite3_io_methods(*file->pMethods),
        file_(file),
        disk_(*file->pMethods),
        reason_(shared_reason != nullptr ? *shared_reason : own_reason_) {
    iVersion = std::min(iVersion, 2);  // a mapping would miss what is in memory
    xRead = method<&File::read>;
    xWrite = method<&File::write>;
    xTruncate = method<&File::truncate>;
    xFileSize = method<&File::measure>;
    xLock = method<&File::lock>;
    xUnlock = method<&File::unlock>;
    xClose = method<&File::close>;
    file->pMethods = this;
  }

 private:
  using Block = std::array<char, kBlockBytes>;

  template <auto member, class... Arguments>
  static int method(sqlite3_file* file, Arguments... arguments) {
    try {
      return (static_cast<File*>(const_cast<sqlite3_io_methods*>(file->pMethods))->*member)(arguments...);
    } catch (const std::bad_alloc&) {
      return SQLITE_IOERR_NOMEM;
    }
  }

  bool is_on_disk() const { return reason_.empty(); }

  sqlite3_int64& size() {
    if (!size_) disk_.xFileSize(file_, &size_.emplace());
    return *size_;
  }

  // Past its end the disk gives zeros.
  bool read_disk(void* into, int count, sqlite3_int64 offset) {
    const int status = disk_.xRead(file_, into, count, offset);
    return status == SQLITE_OK || status == SQLITE_IOERR_SHORT_READ;
  }

  int read(void* into, int count, sqlite3_int64 offset) {
    if (is_on_disk()) return disk_.xRead(file_, into, count, offset);
    auto* bytes = static_cast<char*>(into);
    const sqlite3_int64 end = std::clamp(size(), offset, offset + count);
    for (sqlite3_int64 at = offset, part = 0; at < end; at += part) {
      part = std::min(end - at, kBlockBytes - (at % kBlockBytes));
      if (const auto block = blocks_.find(at / kBlockBytes); block != blocks_.end()) {
        std::copy_n(block->second.begin() + (at % kBlockBytes), part, bytes + (at - offset));
      } else if (!read_disk(bytes + (at - offset), static_cast<int>(part), at)) {
        return SQLITE_IOERR_READ;
      }
    }
    std::fill(bytes + (end - offset), bytes + count, 0);
    return end == offset + count ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
  }

  int write(const void* from, int count, sqlite3_int64 offset) {
    if (is_on_disk()) {
      const int status = disk_.xWrite(file_, from, count, offset);
      if (status == SQLITE_OK) return status;
      reason_ = std::strerror(status == SQLITE_FULL ? ENOSPC : errno);
    }
    const sqlite3_int64 end = offset + count;
    for (sqlite3_int64 at = offset, part = 0; at < end; at += part) {
      const sqlite3_int64 within = at % kBlockBytes;
      part = std::min(end - at, kBlockBytes - within);
      const auto [block, added] = blocks_.try_emplace(at / kBlockBytes);
      if (added && part < kBlockBytes && !read_disk(block->second.data(), kBlockBytes, at - within))
        return SQLITE_IOERR_WRITE;
      std::copy_n(static_cast<const char*>(from) + (at - offset), part, block->second.begin() + within);
    }
    size() = std::max(size(), end);
    return SQLITE_OK;
  }

  int truncate(sqlite3_int64 bytes) {
    if (is_on_disk()) return disk_.xTruncate(file_, bytes);
    size_ = bytes;
    return SQLITE_OK;
  }

  int measure(sqlite3_int64* bytes) {
    if (is_on_disk()) return disk_.xFileSize(file_, bytes);
    *bytes = size();
    return SQLITE_OK;
  }

  // Off the disk the lock stays as it is: another program would roll back the pages that are still read here.
  int lock(int level) { return is_on_disk() ? disk_.xLock(file_, level) : SQLITE_OK; }
  int unlock(int level) { return is_on_disk() ? disk_.xUnlock(file_, level) : SQLITE_OK; }

  int close() {
    sqlite3_file* file = file_;
    file->pMethods = &disk_;
    delete this;
    return file->pMethods->xClose(file);
  }

  sqlite3_file* file_;
  const sqlite3_io_methods& disk_;
  std::string own_reason_;
  std::string& reason_;
  std::optional<sqlite3_int64> size_;      // once it has left the disk
  std::map<sqlite3_int64, Block> blocks_;  // those written since, by their number
};

Overflow::Overflow()
    : sqlite3_vfs(*sqlite3_vfs_find(nullptr)),
      disk_(sqlite3_vfs_find(nullptr)),
      name_("overflow-" + std::to_string(reinterpret_cast<std::uintptr_t>(this))) {
  zName = name();
  szOsFile = std::max(szOsFile, memory_file_system()->szOsFile);
  xOpen = [](sqlite3_vfs* self, const char* path, sqlite3_file* file, int flags, int* granted) {
    return static_cast<Overflow*>(self)->open(path, file, flags, granted);
  };
  // The journal that was left on the disk belongs to what is there.
  xDelete = [](sqlite3_vfs* self, const char* path, int sync_folder) {
    const auto& own = *static_cast<Overflow*>(self);
    return own.reason_.empty() ? own.disk_->xDelete(own.disk_, path, sync_folder) : SQLITE_OK;
  };
  xAccess = [](sqlite3_vfs* self, const char* path, int flags, int* found) {
    const auto& own = *static_cast<Overflow*>(self);
    *found = 0;
    return own.reason_.empty() ? own.disk_->xAccess(own.disk_, path, flags, found) : SQLITE_OK;
  };
  sqlite3_vfs_register(this, 0);
}

Overflow::~Overflow() {
  sqlite3_vfs_unregister(this);
  if (reason_.empty()) return;
  // Reading rolls the journal back, and leaving the mode PERSIST removes one that held nothing.
  sqlite3* reader = nullptr;
  sqlite3_open_v2(database_path_.c_str(), &reader, SQLITE_OPEN_READWRITE, nullptr);
  sqlite3_exec(reader, "PRAGMA user_version; PRAGMA journal_mode = PERSIST; PRAGMA journal_mode = DELETE",
               nullptr, nullptr, nullptr);
  sqlite3_close(reader);
}

void Overflow::leave_disk(const std::string& why) {
  if (reason_.empty()) reason_ = why;
}

int Overflow::open(const char* path, sqlite3_file* file, int flags, int* granted) {
  const bool is_temporary = path == nullptr;
  if (!is_temporary && (flags & SQLITE_OPEN_MAIN_DB) != 0) database_path_ = path;
  int status =
      is_temporary || reason_.empty() ? disk_->xOpen(disk_, path, file, flags, granted) : SQLITE_FULL;
  if (status != SQLITE_OK && (flags & SQLITE_OPEN_CREATE) != 0) {
    if (!is_temporary) leave_disk("no journal can be created in its folder");
    status = memory_file_system()->xOpen(memory_file_system(), nullptr, file, flags, granted);
  }
  if (status != SQLITE_OK) return status;
  return new (std::nothrow) File(file, is_temporary ? nullptr : &reason_) != nullptr ? SQLITE_OK
                                                                                     : SQLITE_NOMEM;
}

}  // namespace kprof::store
