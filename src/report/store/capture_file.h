#pragma once

// A .kcap file: SQLite, holding one launch and its memory in zstd frames. docs/capture.md has the layout.

#include <functional>
#include <optional>

#include "common/names/kernel_name.h"
#include "common/wire/records.h"
#include "report/store/database.h"

namespace kprof::store {

// Takes an agent's Capture and then its Contents. Throws Fault.
class CaptureWriter {
 public:
  // The file must exist and be empty.
  CaptureWriter(const std::string& path, const wire::Capture& launch);

  void add(const wire::Contents& contents);
  bool is_complete() const { return bytes_after_ == bytes_; }
  std::uint64_t bytes() const { return bytes_; }
  void finish(std::optional<double> duration_ns);
  // Empty unless the disk has refused a part; the rest is then dropped.
  const std::string& why_unsaved() const { return database_.why_unsaved(); }

 private:
  Database database_;
  std::uint64_t bytes_ = 0;
  std::uint64_t bytes_after_ = 0;
};

// A capture for reading, with one part of its memory in RAM at a time. Throws UserError on finding it
// damaged.
class CaptureFile {
 public:
  explicit CaptureFile(std::string path);

  // Visits the bytes from `begin` to `end`, which lie in `buffer`, in parts. The two spans are the same one
  // where the launch changed nothing.
  using Visitor = std::function<void(std::uint64_t address, Blob before, Blob after)>;
  void read(const wire::Buffer& buffer, std::uint64_t begin, std::uint64_t end, const Visitor& visit) const;
  void read(const wire::Buffer& buffer, const Visitor& visit) const {
    read(buffer, buffer.address, buffer.address + buffer.size, visit);
  }

  // The index of the buffer that an address lies in, or else just past.
  std::optional<std::size_t> buffer_at(std::uint64_t address) const;

  wire::Capture capture;
  names::KernelName kernel;
  std::optional<double> duration_ns;  // in the application's run

 private:
  void read_header();
  void check_layout() const;
  UserError damaged(const std::string& why) const;

  std::string path_;
  mutable std::optional<Database> database_;
};

}  // namespace kprof::store
