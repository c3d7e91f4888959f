#include "report/store/capture_file.h"

#include <zstd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <utility>

#include "common/wire/codec.h"
#include "report/store/schema.h"

namespace kprof::store {
namespace {

constexpr std::int64_t kCaptureId = 0x4b434150;  // "KCAP"
constexpr std::int64_t kVersion = 1;
constexpr std::uint64_t kPartBytes = wire::Contents::kMostBytes;
constexpr std::uint64_t kLargestHeader = std::uint64_t{512} << 20;
constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 40;
constexpr std::uint64_t kHighestAddress = std::uint64_t{1} << 57;
constexpr std::size_t kMostArgumentBytes = 32768;

constexpr const char* kSchema = R"sql(
CREATE TABLE capture (kprof_version TEXT NOT NULL, launch BLOB NOT NULL, duration_ns REAL);
CREATE TABLE memory (address INTEGER PRIMARY KEY, before BLOB NOT NULL, after BLOB);
)sql";

wire::Bytes compress(Blob bytes) {
  const std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  wire::Bytes frame(ZSTD_compressBound(bytes.size()));
  const std::size_t size =
      ZSTD_compress2(context.get(), frame.data(), frame.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) throw Fault(std::string("cannot compress: ") + ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

void decompress(Blob frame, std::uint64_t size, wire::Bytes& bytes) {
  bytes.resize(size);
  if (ZSTD_decompress(bytes.data(), size, frame.data(), frame.size()) != size)
    throw Fault("a checksum or size is wrong");
}

wire::Capture decode(Blob frame) {
  const std::uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > kLargestHeader) throw Fault("its launch is unreadable, or larger than 512 MiB");
  wire::Bytes bytes;
  decompress(frame, size, bytes);
  Blob rest = bytes;
  auto record = wire::read_frame([&](std::span<std::uint8_t> into) {
    const std::size_t count = std::min(into.size(), rest.size());
    std::copy_n(rest.begin(), count, into.begin());
    rest = rest.subspan(count);
    return count;
  });
  if (!record || !std::holds_alternative<wire::Capture>(*record)) throw Fault("it holds no launch");
  return std::get<wire::Capture>(std::move(*record));
}

}  // namespace

CaptureWriter::CaptureWriter(const std::string& path, const wire::Capture& launch) : database_(path) {
  database_.run_script(
      "PRAGMA page_size = 65536; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN; "
      "PRAGMA application_id = " +
      std::to_string(kCaptureId) + "; PRAGMA user_version = " + std::to_string(kVersion) + ";" + kSchema);
  wire::Bytes encoded;
  wire::write_frame(launch, [&](Blob bytes) { encoded.insert(encoded.end(), bytes.begin(), bytes.end()); });
  database_.run("INSERT INTO capture VALUES (?, ?, NULL)", std::string_view(KPROF_VERSION),
                Blob(compress(encoded)));
  for (const wire::Buffer& buffer : launch.buffers) bytes_ += buffer.size;
}

void CaptureWriter::add(const wire::Contents& contents) {
  if (contents.after) bytes_after_ += contents.bytes.size();
  if (!why_unsaved().empty()) return;
  database_.run(contents.after ? "UPDATE memory SET after = ?2 WHERE address = ?1 AND before != ?2"
                               : "INSERT INTO memory VALUES (?, ?, NULL)",
                contents.address, Blob(compress(contents.bytes)));
}

void CaptureWriter::finish(std::optional<double> duration_ns) {
  if (duration_ns) database_.run("UPDATE capture SET duration_ns = ?", *duration_ns);
  database_.run("COMMIT");
}

CaptureFile::CaptureFile(std::string path) : path_(std::move(path)) {
  std::error_code ignored;
  if (std::filesystem::exists(path_, ignored) && !std::filesystem::is_regular_file(path_, ignored)) {
    throw UserError(path_ + " is not a file", "Name a file that kprof capture wrote.");
  }
  std::ifstream file(path_, std::ios::binary);
  if (!file)
    throw UserError("cannot read " + path_ + ": " + std::strerror(errno), "Check the capture's name.");
  const std::string not_one = path_ + " is not a kprof capture";
  if (std::string start(15, 0); !file.read(start.data(), std::ssize(start)) || start != "SQLite format 3") {
    throw UserError(not_one, "kprof capture -k NAME -o FILE APP makes one.");
  }
  try {
    const std::int64_t kind = database_.emplace(path_).integer("PRAGMA application_id");
    if (kind != kCaptureId) {
      throw UserError(not_one, kind == kApplicationId ? "It is a report: read it with kprof report."
                                                      : "kprof capture -k NAME -o FILE APP makes one.");
    }
    read_header();
    check_layout();
  } catch (const Fault& fault) {
    throw damaged(fault.what());
  }
}

void CaptureFile::read_header() {
  if (const std::int64_t version = database_->integer("PRAGMA user_version"); version > kVersion) {
    throw UserError(path_ + " has capture version " + std::to_string(version) +
                        ", and this kprof reads versions up to " + std::to_string(kVersion),
                    "Open it with the kprof that wrote it, or a later one.");
  }
  database_->each_row("SELECT launch, duration_ns FROM capture LIMIT 1", [&](Columns& row) {
    capture = decode(row.blob());
    if (const Field time = row.field(); std::holds_alternative<double>(time))
      duration_ns = std::get<double>(time);
  });
  if (capture.kernel.empty()) throw Fault("it holds no launch");
  kernel = names::name_kernel(capture.kernel);
}

void CaptureFile::check_layout() const {
  const std::size_t argument_bytes = capture.arguments.size();
  if (argument_bytes > kMostArgumentBytes || capture.parameters.size() > kMostArgumentBytes) {
    throw Fault("its arguments exceed 32 KiB");
  }
  for (const auto& [offset, size] : capture.parameters) {
    if (offset > argument_bytes || size > argument_bytes - offset)
      throw Fault("a parameter lies outside the arguments");
  }
  std::uint64_t total = 0;
  std::uint64_t parts = 0;
  std::uint64_t end = 0;
  for (const wire::Buffer& buffer : capture.buffers) {
    if (buffer.size > kMostBytes - total) throw Fault("it claims more than 1 TiB of memory");
    total += buffer.size;
    if (buffer.address < end || buffer.address > kHighestAddress) throw Fault("its buffers overlap");
    end = buffer.address + buffer.size;
    parts += (buffer.size + kPartBytes - 1) / kPartBytes;
  }
  if (std::cmp_not_equal(database_->integer("SELECT count(*) FROM memory"), parts))
    throw Fault("memory is missing");
}

UserError CaptureFile::damaged(const std::string& why) const {
  return {"the capture " + path_ + " is damaged: " + why,
          "If it was copied, copy it again; otherwise capture again."};
}

void CaptureFile::read(const wire::Buffer& buffer, std::uint64_t begin, std::uint64_t end,
                       const Visitor& visit) const {
  wire::Bytes before;
  wire::Bytes after;
  for (std::uint64_t part = begin - ((begin - buffer.address) % kPartBytes); part < end; part += kPartBytes) {
    const std::uint64_t size = std::min(kPartBytes, buffer.address + buffer.size - part);
    bool found = false;
    bool changed = false;
    const auto unpack = [&](Columns& row) {
      found = true;
      decompress(row.blob(), size, before);
      const Blob frame = row.blob();
      changed = !frame.empty();
      if (changed) decompress(frame, size, after);
    };
    try {
      database_->each_row("SELECT before, after FROM memory WHERE address = ?", unpack, part);
      if (!found) throw Fault("memory is missing");
    } catch (const Fault& fault) {
      throw damaged(fault.what());
    }
    const std::uint64_t first = std::max(begin, part);
    const auto wanted = [&](Blob bytes) {
      return bytes.subspan(first - part, std::min(end, part + size) - first);
    };
    visit(first, wanted(before), wanted(changed ? after : before));
  }
}

std::optional<std::size_t> CaptureFile::buffer_at(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(capture.buffers, address, {}, &wire::Buffer::address);
  if (after == capture.buffers.begin() || address - after[-1].address > after[-1].size) return std::nullopt;
  return after - capture.buffers.begin() - 1;
}

}  // namespace kprof::store
