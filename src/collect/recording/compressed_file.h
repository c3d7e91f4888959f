#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <vector>

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace kprof::collect {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// Writes a zstd file with a checksum. Throws Fault.
class CompressedWriter {
 public:
  explicit CompressedWriter(const std::string& path);
  void write(std::span<const std::uint8_t> bytes) { compress(bytes, false); }
  void finish() { compress({}, true); }

 private:
  void compress(std::span<const std::uint8_t> bytes, bool last);

  File file_;
  std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> context_;
  std::vector<std::uint8_t> buffer_;
};

class CompressedReader {
 public:
  // Throws UserError if the file cannot be opened.
  explicit CompressedReader(const std::string& path);
  // Fills the start of the span and returns how much; 0 at the end. Throws Fault for a damaged file.
  std::size_t read(std::span<std::uint8_t> into);

 private:
  File file_;
  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> context_;
  std::vector<std::uint8_t> buffer_;
  std::span<const std::uint8_t> unread_;
  bool frame_ended_ = false;
};

}  // namespace kprof::collect
